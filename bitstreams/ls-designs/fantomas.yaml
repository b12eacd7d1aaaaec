# Masked Fantomas. docs/own-hardware.md explains each setting.
name: fantomas
cipher: fantomas
platform: rtl
sources: [ls_design.v, ls_lbox.v, fantomas_sbox.v, fantomas_five.v, robin_sbox.v, robin_feistel.v]
top: ls_design
parameters: {ROBIN: 0}
max_shares: 8
inputs:
  plaintext: {port: plaintext}
  key: {port: key}
output: {port: ciphertext}
windows:
  two-rounds: {start: 0, stop: {label: round_done, visit: 2, after: 1}}
  first-round: {start: 0, stop: {label: round_done, after: 1}}
  cipher: {start: 0, stop: {label: done, after: 1}}
probe_window: first-round
groups: ["*.sbox[*]", "loop.word[*]"]
probes:
  x: {nets: next, at: 0}
  y: {nets: substituted, at: round_done}
variants:
  round: {parameters: {SBOXES: 16}, parallelism: 128}
  serial: {parameters: {SBOXES: 2}, parallelism: 16}
