extends: primate-80.yaml
name: primate-120
cipher: primate-120
parameters: {ROWS: 7}
probes:
  x: {nets: next, at: round_done, bits: 5, words: "0:24"}
  y: {nets: substituted, at: {label: round_done, visit: 2}, bits: 5, words: "0:24"}
variants:
  round: {parameters: {SBOXES: 56}, parallelism: 280}
  serial: {parameters: {SBOXES: 2}, parallelism: 10}
