extends: skinny-128-256.yaml
name: skinny-128-128
cipher: skinny-128-128
parameters: {TWEAKS: 0}
inputs:
  plaintext: {port: plaintext}
  key: {port: key}
