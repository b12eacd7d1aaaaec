# Masked SKINNY-128-256. docs/own-hardware.md explains each setting.
name: skinny-128-256
cipher: skinny-128-256
platform: rtl
sources: [skinny.v, skinny_serial.v, skinny_sbox.v, skinny_linear.v, skinny_tweakey.v]
top: skinny
parameters: {TWEAKS: 1}
max_shares: 8
inputs:
  plaintext: {port: plaintext}
  key: {port: key}
  tweak: {port: tweak, shared: false}
output: {port: ciphertext}
windows:
  two-rounds: {start: 0, stop: {label: round_done, visit: 2}}
  first-round: {start: 0, stop: round_done}
  cipher: {start: 0, stop: {label: done, after: 1}}
# The first round's S-boxes see no key.
probe_window: two-rounds
groups: ["place[*].sbox"]
probes:
  first-sbox-input: {nets: state, at: round_begins}
  x: {nets: state, at: {label: round_begins, visit: 2}, words: &keyed [4, 5, 6, 7, 9, 10, 11, 8]}
variants:
  128-bit:
    parameters: {SBOXES: 16}
    parallelism: 128
    probes:
      y: {nets: sbox_out, at: {label: substituted, visit: 2}, words: *keyed}
  32-bit:
    parameters: {SBOXES: 4}
    parallelism: 32
    probes:
      y:
        nets: sbox_out
        at: [{label: substituted, visit: 6}, {label: substituted, visit: 7}]
        words: [0, 1, 2, 3, 5, 6, 7, 4]
  serial:
    top: skinny_serial
    parameters: {SBOXES: 1}
    parallelism: 8
    groups: ["place[*].sbox", "loop.word[*]"]
    probes:
      first-sbox-input: {nets: loop.next, at: 0}
      x: {nets: loop.next, at: round_done, words: *keyed}
      y: {nets: substituted, at: {label: round_done, visit: 2}, words: *keyed}
