extends: skinny-128-256.yaml
name: skinny-128-384
cipher: skinny-128-384
parameters: {TWEAKS: 2}
