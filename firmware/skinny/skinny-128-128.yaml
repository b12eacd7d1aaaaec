name: skinny-128-128
cipher: skinny-128-128
extends: skinny-128-256.yaml
defines: {TWEAKS: 0}
inputs:
  plaintext: {symbol: state}
  key: {symbol: key}
