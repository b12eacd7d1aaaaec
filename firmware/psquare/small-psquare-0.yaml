name: small-psquare-0
cipher: small-psquare-0
extends: small-psquare-1.yaml
defines: {TWEAKS: 0}
inputs:
  plaintext: {symbol: state}
  key: {symbol: key}
