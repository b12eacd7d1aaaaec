name: typed
cipher: and-4
sources: [typed.sv, dom_and.v]
reader: slang
defines: {WIDTH: 4}
top: typed
inputs:
  plaintext: {port: a, bits: 4}
  key: {port: b, bits: 4}
output: {port: y, bits: 4}
latency: 1
