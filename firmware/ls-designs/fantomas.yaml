# Masked Fantomas. docs/own-firmware.md explains each setting.
name: fantomas
cipher: fantomas
platform: cortex-m4
sources: [fantomas.c]
# The L-box is constant-time unless the variant names another.
variants: [hardened, plain, hardened-table, plain-table, hardened-compact, plain-compact,
           hardened-cache-filling, plain-cache-filling]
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
  x: {at: key_added, symbol: state, words: 4, planes: 8}
  y: {at: substituted, symbol: state, words: 4, planes: 8}
