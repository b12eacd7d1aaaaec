name: pipeline
cipher: double-chi
sources: [pipeline.v, dom_and.v]
top: pipeline
shares: 2
ports: {clock: ck, random: z_*}
inputs:
  plaintext: {port: [x0, x1], bits: 5}
  key: {port: [k0, k1], bits: 5}
output: {port: y*, bits: 5}
sequence:
  - send: [plaintext, key]
  - set: {x0: 0, x1: 0, k0: 0, k1: 0}
latency: 3
