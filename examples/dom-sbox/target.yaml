# How to build and drive the design. The manual is docs/own-hardware.md.
name: dom-sbox
sources: [dom_sbox.v, dom_gf16_inverter.v, dom_multiplier.v, gf16_multiplier.v, gf4_multiplier.v,
          delay_line.v]
top: dom_sbox
shares: 2
variants:
  sound: {}
  flawed: {parameters: {FLAWED: 1}}
ports: {clock: clk, random: random}
inputs:
  plaintext: {port: [x0, x1], bytes: 1}
output: {port: [y0, y1], bytes: 1}
# Other bytes follow the tested one, as in a cipher. An input that stayed could hide a missing register.
sequence:
  - send: plaintext
  - {set: {x0: random, x1: random}, cycles: 8}
latency: 8
vectors:
  - {plaintext: 00, output: 63}
  - {plaintext: 01, output: 7c}
  - {plaintext: 10, output: ca}
  - {plaintext: 52, output: 00}
  - {plaintext: 53, output: ed}
  - {plaintext: 9a, output: b8}
  - {plaintext: c9, output: dd}
  - {plaintext: ff, output: 16}
