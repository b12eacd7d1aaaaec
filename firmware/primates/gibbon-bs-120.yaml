name: gibbon-bs-120
cipher: gibbon-bs-120
extends: hanuman-bs-120.yaml
defines: {LEVEL: 120, LANES: 8, GIBBON: 1}
