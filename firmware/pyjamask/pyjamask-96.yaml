# Masked Pyjamask-96. docs/targets.md explains each setting.
name: pyjamask-96
cipher: pyjamask-96
platform: cortex-m4
sources: [pyjamask.c]
defines: {ROWS: 3}
variants: [hardened, plain]
entry: pyjamask_encrypt
randomness: {address: 0x50060808}
word_order: big
inputs:
  plaintext: {symbol: state}
  key: {symbol: key}
output: {symbol: state}
windows:
  cipher: {start: begin, stop: end}
  first-round: {start: begin, stop: round_done}
  first-sbox: {start: begin, stop: substituted}
probe_window: first-round
probes:
  x0: {at: key_added, symbol: state, word: 0}
  x1: {at: key_added, symbol: state, word: 1}
  x2: {at: key_added, symbol: state, word: 2}
  u0: {at: head_done, symbol: state, word: 0}
  u1: {at: head_done, symbol: state, word: 1}
  v0: {at: core_done, symbol: state, word: 0}
  v2: {at: core_done, symbol: state, word: 2}
  y0: {at: substituted, symbol: state, word: 0}
  y1: {at: substituted, symbol: state, word: 1}
  y2: {at: substituted, symbol: state, word: 2}
