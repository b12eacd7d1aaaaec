# How to build and drive the design. The manual is docs/own-hardware.md.
name: dom-and
sources: [dom_and.v]
top: dom_and
shares: 2
variants:
  sound: {}
  flawed: {parameters: {FLAWED: 1}}
ports: {clock: clk, random: random}
latency: 1
# For a cipher that the lab knows, add its name, such as "cipher: aes-128", and a key among the inputs.
inputs:
  # Both operands, share after share: byte 0 is a, and byte 1 is b.
  plaintext: {port: [a0, b0, a1, b1], bytes: 2}
output: {port: [y0, y1], bytes: 1}
vectors:
  - {plaintext: 0f 35, output: 05}
  - {plaintext: ff a6, output: a6}
