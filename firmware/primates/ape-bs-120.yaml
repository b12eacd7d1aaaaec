name: ape-bs-120
cipher: ape-bs-120
extends: ape-80.yaml
defines: {LEVEL: 120, LANES: 8}
probes:
  x: {at: round_done, symbol: state, words: 70, planes: 5, bits: "0:48", lanes: 8}
  y: {at: {label: substituted, visit: 2}, symbol: state, words: 70, planes: 5, bits: "0:48", lanes: 8}
