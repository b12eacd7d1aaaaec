name: gibbon-120
cipher: gibbon-120
extends: hanuman-120.yaml
defines: {LEVEL: 120, LANES: 1, GIBBON: 1}
