extends: fantomas.yaml
name: robin
cipher: robin
parameters: {ROBIN: 1}
