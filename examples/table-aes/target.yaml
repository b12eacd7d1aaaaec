# How to call the ELF file that make builds. The manual is docs/own-firmware.md.
name: table-aes
cipher: aes-128
elf: aes.elf
shares: 2
entry: aes_encrypt
arguments: [output, plaintext, key]
randomness: {function: randombytes}
inputs:
  plaintext: {layout: blocks}
  key: {layout: blocks}
output: {layout: blocks}
