# Masked Pyjamask-128. docs/own-hardware.md explains each setting.
name: pyjamask-128
cipher: pyjamask-128
platform: rtl
sources: [pyjamask.v, pyjamask_sbox.v, pyjamask_circulant.v, pyjamask_key.v]
top: pyjamask
parameters: {ROWS: 4}
max_shares: 8
inputs:
  plaintext: {port: plaintext}
  key: {port: key}
output: {port: ciphertext}
windows:
  two-rounds: {start: 0, stop: {label: round_done, visit: 2, after: 1}}
  first-round: {start: 0, stop: {label: round_done, after: 1}}
  cipher: {start: 0, stop: {label: done, after: 1}}
  loading: {start: 0, stop: 4}
# In the serial core, some bits pass so many registers later on that they would take all points of interest.
probe_window: loading
groups: ["sbox[*]", "loop.word[*]"]
# Until the end, the output port shows what the state is about to load.
probes:
  x0: {nets: ciphertext, at: 0, words: [0, 1, 2, 3]}
  x1: {nets: ciphertext, at: 0, words: [4, 5, 6, 7]}
  x2: {nets: ciphertext, at: 0, words: [8, 9, 10, 11]}
  x3: {nets: ciphertext, at: 0, words: [12, 13, 14, 15]}
variants:
  round: {parameters: {SBOXES: 32}, parallelism: 128}
  serial: {parameters: {SBOXES: 1}, parallelism: 4}
