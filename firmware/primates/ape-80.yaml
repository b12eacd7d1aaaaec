name: ape-80
cipher: ape-80
extends: hanuman-80.yaml
sources: [primate.c, ape.c]
inputs:
  plaintext: {symbol: plaintext, length: plaintext_bytes}
  key: {symbol: key}
  nonce: {symbol: nonce, shared: false, length: nonce_bytes}
  ad: {symbol: ad, shared: false, length: ad_bytes}
probes:
  x: {at: round_done, symbol: state, words: 10, planes: 5, bits: "0:32"}
  y: {at: {label: substituted, visit: 2}, symbol: state, words: 10, planes: 5, bits: "0:32"}
