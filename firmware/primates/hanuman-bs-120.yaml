name: hanuman-bs-120
cipher: hanuman-bs-120
extends: hanuman-80.yaml
defines: {LEVEL: 120, LANES: 8}
probes:
  x: {at: round_done, symbol: state, words: 70, planes: 5, bits: "0:24", lanes: 8}
  y: {at: {label: substituted, visit: 2}, symbol: state, words: 70, planes: 5, bits: "0:24", lanes: 8}
