# Masked NOEKEON with a direct key. docs/own-hardware.md explains each setting.
name: noekeon
cipher: noekeon
platform: rtl
sources: [noekeon.v, noekeon_sbox.v]
top: noekeon
parameters: {INDIRECT: 0}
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
groups: ["sbox[*]", "loop.word[*]"]
probes:
  x: {nets: next, at: 0, bits: 4}
  y: {nets: substituted, at: round_done, bits: 4}
variants:
  round: {parameters: {SBOXES: 32}, parallelism: 128}
  serial: {parameters: {SBOXES: 4}, parallelism: 16}
