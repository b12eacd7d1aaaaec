# Masked SKINNY-128-256. docs/own-firmware.md explains each setting.
name: skinny-128-256
cipher: skinny-128-256
platform: cortex-m4
sources: [skinny.c]
defines: {TWEAKS: 1}
variants: [hardened, plain]
entry: encrypt_block
operations: {decrypt: decrypt_block}
randomness: {address: 0x50060808}
inputs:
  plaintext: {symbol: state}
  key: {symbol: key}
  tweak: {symbol: tweak, shared: false}
output: {symbol: state}
windows:
  cipher: {start: begin, stop: end}
  first-round: {start: begin, stop: round_done}
  two-rounds: {start: begin, stop: {label: round_done, visit: 2}}
probe_window: two-rounds
# The key first reaches S-boxes in the second round.
probes:
  x: {at: round_done, symbol: state, words: 4, planes: 8, bits: [4, 5, 6, 7, 9, 10, 11, 8]}
  y: {at: {label: substituted, visit: 2}, symbol: state, words: 4, planes: 8, bits: [4, 5, 6, 7, 9, 10, 11, 8]}
