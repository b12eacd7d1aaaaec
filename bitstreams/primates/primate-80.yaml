# Masked PRIMATE-80: p1 on a key and a nonce. docs/own-hardware.md explains each setting.
name: primate-80
cipher: primate-80
platform: rtl
sources: [primate.v, primate_sbox.v, primate_mix.v]
top: primate
parameters: {ROWS: 5}
max_shares: 8
inputs:
  state: {port: state}
output: {port: permuted}
constants: {permutation: 0}
permutations: {p2: {permutation: 1}, p3: {permutation: 2}, p4: {permutation: 3}}
windows:
  two-rounds: {start: 0, stop: {label: round_done, visit: 2, after: 1}}
  first-round: {start: 0, stop: {label: round_done, after: 1}}
  cipher: {start: 0, stop: {label: done, after: 1}}
# The key first meets the nonce in the second round's S-boxes.
probe_window: two-rounds
groups: ["sbox[*]", "loop.word[*]"]
probes:
  x: {nets: next, at: round_done, bits: 5, words: "0:16"}
  y: {nets: substituted, at: {label: round_done, visit: 2}, bits: 5, words: "0:16"}
variants:
  round: {parameters: {SBOXES: 40}, parallelism: 200}
  serial: {parameters: {SBOXES: 2}, parallelism: 10}
