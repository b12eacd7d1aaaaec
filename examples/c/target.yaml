# How to build and call the code. The manual is docs/own-firmware.md.
name: chi
sources: [chi.c]
variants: [hardened, hardened-flawed]
entry: chi
randomness: {address: 0x50060808}
# For a cipher that the lab knows, add its name, such as "cipher: aes-128", and a key among the inputs.
inputs:
  plaintext: {symbol: state, bytes: 12}
output: {same_as: plaintext}
vectors:
  - {plaintext: 00ff0f00 33333333 55555555, output: 44bb4b44 33333333 55555555}
