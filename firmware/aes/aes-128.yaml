# Masked AES-128. docs/own-firmware.md explains each setting.
name: aes-128
cipher: aes-128
platform: cortex-m4
sources: [aes.c]
variants: [hardened, plain]
entry: encrypt_block
operations: {decrypt: decrypt_block}
randomness: {address: 0x50060808}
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
  key-added: {at: key_added, symbol: state, words: 4, planes: 8}
  sbox: {at: substituted, symbol: state, words: 4, planes: 8}
