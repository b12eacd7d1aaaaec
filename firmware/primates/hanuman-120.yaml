name: hanuman-120
cipher: hanuman-120
extends: hanuman-80.yaml
defines: {LEVEL: 120, LANES: 1}
probes:
  x: {at: round_done, symbol: state, words: 10, planes: 5, bits: "0:24"}
  y: {at: {label: substituted, visit: 2}, symbol: state, words: 10, planes: 5, bits: "0:24"}
