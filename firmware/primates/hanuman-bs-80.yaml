name: hanuman-bs-80
cipher: hanuman-bs-80
extends: hanuman-80.yaml
defines: {LEVEL: 80, LANES: 8}
probes:
  x: {at: round_done, symbol: state, words: 50, planes: 5, bits: "0:16", lanes: 8}
  y: {at: {label: substituted, visit: 2}, symbol: state, words: 50, planes: 5, bits: "0:16", lanes: 8}
