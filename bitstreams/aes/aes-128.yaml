# Masked AES-128. docs/own-hardware.md explains each setting.
name: aes-128
cipher: aes-128
platform: rtl
sources: [aes.v, aes_sbox.v]
top: aes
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
  key-added: {nets: next, at: 0, words: "0:16"}
  sbox: {nets: substituted, at: round_done, words: "0:16"}
variants:
  round: {parameters: {SBOXES: 20}, parallelism: 160}
  serial: {parameters: {SBOXES: 1}, parallelism: 8}
