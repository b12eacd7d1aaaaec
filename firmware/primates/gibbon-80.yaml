name: gibbon-80
cipher: gibbon-80
extends: hanuman-80.yaml
defines: {LEVEL: 80, LANES: 1, GIBBON: 1}
