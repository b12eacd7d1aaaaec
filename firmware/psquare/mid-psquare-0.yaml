name: mid-psquare-0
cipher: mid-psquare-0
extends: mid-psquare-1.yaml
defines: {TWEAKS: 0}
inputs:
  plaintext: {symbol: state}
  key: {symbol: key}
