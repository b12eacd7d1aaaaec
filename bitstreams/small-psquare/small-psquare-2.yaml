extends: small-psquare-1.yaml
name: small-psquare-2
cipher: small-psquare-2
parameters: {TAU: 2}
