# Masked small-pSquare with one tweak. docs/own-firmware.md explains each setting.
name: small-psquare-1
cipher: small-psquare-1
platform: cortex-m4
sources: [small_psquare.c]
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
probe_window: first-round
probes:
  x: {at: squaring, symbol: bases, words: 6}
