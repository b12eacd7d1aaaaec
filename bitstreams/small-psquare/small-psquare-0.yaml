extends: small-psquare-1.yaml
name: small-psquare-0
cipher: small-psquare-0
parameters: {TAU: 0}
inputs:
  plaintext: {port: plaintext}
  key: {port: key}
