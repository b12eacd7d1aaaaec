# Masked PRIMATE-80: p1 on a key and a nonce. docs/own-firmware.md explains each setting.
name: primate-80
cipher: primate-80
platform: cortex-m4
sources: [primate.c, permutations.c]
defines: {LEVEL: 80, LANES: 1}
variants: [hardened, plain]
entry: start_with_p1
operations: {p1: block_p1, p2: block_p2, p3: block_p3, p4: block_p4, p1_inv: block_p1_inv}
randomness: {address: 0x50060808}
inputs:
  key: {symbol: key}
  nonce: {symbol: nonce, shared: false}
output: {symbol: block}
windows:
  cipher: {start: begin, stop: end}
  first-round: {start: begin, stop: round_done}
  two-rounds: {start: begin, stop: {label: round_done, visit: 2}}
probe_window: two-rounds
# The key first meets the nonce in the second round's S-boxes.
probes:
  x: {at: round_done, symbol: state, words: 10, planes: 5, bits: "0:16"}
  y: {at: {label: substituted, visit: 2}, symbol: state, words: 10, planes: 5, bits: "0:16"}
