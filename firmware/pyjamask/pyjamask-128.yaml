# Masked Pyjamask-128. docs/own-firmware.md explains each setting.
name: pyjamask-128
cipher: pyjamask-128
platform: cortex-m4
sources: [pyjamask.c]
variants: [hardened, plain]
entry: encrypt_block
operations: {decrypt: decrypt_block}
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
  u0: {at: head_done, symbol: state, word: 0}
  x1: {at: head_done, symbol: state, word: 1}
  x2: {at: head_done, symbol: state, word: 2}
  x3: {at: head_done, symbol: state, word: 3}
  y0: {at: substituted, symbol: state, word: 0}
  v1: {at: substituted, symbol: state, word: 1}
  v2: {at: substituted, symbol: state, word: 2}
  v3: {at: substituted, symbol: state, word: 3}
