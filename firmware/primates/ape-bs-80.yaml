name: ape-bs-80
cipher: ape-bs-80
extends: ape-80.yaml
defines: {LEVEL: 80, LANES: 8}
probes:
  x: {at: round_done, symbol: state, words: 50, planes: 5, bits: "0:32", lanes: 8}
  y: {at: {label: substituted, visit: 2}, symbol: state, words: 50, planes: 5, bits: "0:32", lanes: 8}
