# One squaring gadget over F_127 on its own.
name: square-gadget
cipher: square-gadget
platform: rtl
sources: [square_alone.v]
top: square_alone
max_shares: 4
zero_code: 127
inputs:
  plaintext: {port: plaintext}
  key: {port: key}
output: {port: ciphertext}
windows:
  gadget: {start: 0, stop: {label: done, after: 1}}
groups: [gadget]
probes:
  x: {nets: gadget.a, at: 0}
  x-blinded: {nets: gadget.blinded, at: 0}
  x-mask: {nets: gadget.mask, at: 0}
  square: {nets: gadget.b, at: done}
