name: ape-120
cipher: ape-120
extends: ape-80.yaml
defines: {LEVEL: 120, LANES: 1}
probes:
  x: {at: round_done, symbol: state, words: 10, planes: 5, bits: "0:48"}
  y: {at: {label: substituted, visit: 2}, symbol: state, words: 10, planes: 5, bits: "0:48"}
