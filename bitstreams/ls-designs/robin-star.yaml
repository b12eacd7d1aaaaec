extends: fantomas.yaml
name: robin-star
cipher: robin-star
parameters: {ROBIN: 1, STAR: 1}
