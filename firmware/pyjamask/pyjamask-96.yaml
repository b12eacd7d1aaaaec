name: pyjamask-96
cipher: pyjamask-96
extends: pyjamask-128.yaml
defines: {BLOCK_WORDS: 3}
probes:
  u0: {at: head_done, symbol: state, word: 0}
  u1: {at: head_done, symbol: state, word: 1}
  x2: {at: head_done, symbol: state, word: 2}
  v0: {at: substituted, symbol: state, word: 0}
  y0: {at: substituted, symbol: state, word: 1}
  v2: {at: substituted, symbol: state, word: 2}
