name: threshold
cipher: and-4
sources: threshold.v
top: threshold
shares: 3
inputs:
  plaintext: {port: a, layout: bit, bits: 4}
  key: {port: b, layout: bit, bits: 4}
output: {port: c, layout: bit, bits: 4}
