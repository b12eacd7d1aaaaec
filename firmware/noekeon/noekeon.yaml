# Masked NOEKEON with a direct key. docs/own-firmware.md explains each setting.
name: noekeon
cipher: noekeon
platform: cortex-m4
sources: [noekeon.c]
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
probe_window: first-round
probes:
  x: {at: key_added, symbol: state, words: 4, planes: 4}
  y: {at: round_done, symbol: state, words: 4, planes: 4}
