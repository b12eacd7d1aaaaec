# One HPC2 or HPC3 gadget on its own.
name: and-gadget
cipher: and-gadget
platform: rtl
sources: [and_alone.v]
top: and_alone
max_shares: 8
inputs:
  plaintext: {port: plaintext}
  key: {port: key}
output: {port: ciphertext}
windows:
  gadget: {start: 0, stop: {label: done, after: 1}}
groups: ["hpc*.gadget"]
probes:
  x: {nets: x, at: 0}
variants:
  hpc2: {parameters: {HPC: 2}}
  hpc3: {parameters: {HPC: 3}}
