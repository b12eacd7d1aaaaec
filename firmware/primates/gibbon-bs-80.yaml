name: gibbon-bs-80
cipher: gibbon-bs-80
extends: hanuman-bs-80.yaml
defines: {LEVEL: 80, LANES: 8, GIBBON: 1}
