# Masked small-pSquare with one tweak. docs/own-hardware.md explains each setting.
name: small-psquare-1
cipher: small-psquare-1
platform: rtl
sources:
  [small_psquare.v, small_psquare_serial.v, small_psquare_f.v, small_psquare_matrix.v, small_psquare_tweak.v]
top: small_psquare
parameters: {TAU: 1}
max_shares: 4
zero_code: 127
inputs:
  plaintext: {port: plaintext}
  key: {port: key}
  tweak: {port: tweak, shared: false}
output: {port: ciphertext}
windows:
  two-rounds: {start: 0, stop: {label: round_done, visit: 2}}
  first-round: {start: 0, stop: round_done}
  cipher: {start: 0, stop: {label: done, after: 1}}
probe_window: two-rounds
groups: ["unit[*].f.word[*].*", "unit[*]"]
variants:
  round:
    parameters: {HALF_ROUND: 0}
    parallelism: 112
    probes:
      x: {nets: "unit[*].f.word[*].first.a", at: 0}
      x-blinded: {nets: "unit[*].f.word[*].first.blinded", at: 0}
      x-mask: {nets: "unit[*].f.word[*].first.mask", at: 0}
      square: {nets: "unit[*].f.word[*].first.b", at: squared}
  half-round:
    parameters: {HALF_ROUND: 1}
    parallelism: 56
    probes:
      x: {nets: "unit[0].f.word[*].first.a", at: &passes [entering, {label: entering, visit: 2}]}
      x-blinded: {nets: "unit[0].f.word[*].first.blinded", at: *passes}
      x-mask: {nets: "unit[0].f.word[*].first.mask", at: *passes}
      square: {nets: "unit[0].f.word[*].first.b", at: [squared, {label: squared, visit: 2}]}
  serial:
    top: small_psquare_serial
    parallelism: 7
    groups: [gadget, "share[*].*"]
    probes:
      x: {nets: gadget.a, at: &words [6, 7, 8, 17, 18, 19]}
      x-blinded: {nets: gadget.blinded, at: *words}
      x-mask: {nets: gadget.mask, at: *words}
      square: {nets: gadget.b, at: [7, 8, 9, 18, 19, 20]}
