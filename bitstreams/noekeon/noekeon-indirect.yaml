extends: noekeon.yaml
name: noekeon-indirect
cipher: noekeon-indirect
parameters: {INDIRECT: 1}
# The first 16 rounds derive the working key.
windows:
  two-rounds: {start: entering, stop: {label: round_done, visit: 18, after: 1}}
  first-round: {start: entering, stop: {label: round_done, visit: 17, after: 1}}
  cipher: {start: 0, stop: {label: done, after: 1}}
probes:
  x: {nets: next, at: entering, bits: 4}
  y: {nets: substituted, at: {label: round_done, visit: 17}, bits: 4}
