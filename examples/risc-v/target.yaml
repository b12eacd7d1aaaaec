# How to build and call the code. The manual is docs/own-firmware.md.
name: masked-and
platform: rv32imc
sources: [masked_and.S]
variants: [hardened, flawed]
shares: 2
entry: masked_and
arguments: [output, {pointer: plaintext, word: 0}, {pointer: plaintext, word: 1}]
randomness: {address: 0x50060808}
inputs:
  plaintext: {bytes: 8} # a, then b
output: {bytes: 4}
# There is no reference model, so these say what the code must compute.
vectors:
  - {plaintext: 00ff0f33 5555ffaa, output: 00550f22}
  - {plaintext: ffffffff 12345678, output: 12345678}
  - {plaintext: 00000000 ffffffff, output: 00000000}
