name: mapped
cipher: and-1
sources: mapped.v
liberty: cells.lib
top: mapped
shares: 2
ports: {reset: rst_n, random: z}
reset_active: low
inputs:
  plaintext: {port: a, bits: 1}
  key: {port: b, bits: 1}
output: {port: y, bits: 1}
latency: 1
