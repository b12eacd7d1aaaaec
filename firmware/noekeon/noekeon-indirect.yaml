name: noekeon-indirect
cipher: noekeon-indirect
extends: noekeon.yaml
defines: {INDIRECT_KEY: 1}
# The first 16 rounds derive the working key.
windows:
  cipher: {start: begin, stop: end}
  first-round: {start: keyed, stop: {label: round_done, visit: 17}}
probes:
  x: {at: {label: key_added, visit: 17}, symbol: state, words: 4, planes: 4}
  y: {at: {label: round_done, visit: 17}, symbol: state, words: 4, planes: 4}
