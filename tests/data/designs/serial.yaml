name: serial
cipher: and-128
sources: [serial.v, dom_and.v]
top: serial
shares: 2
ports: {reset: rst_n, random: fresh}
reset_active: low
inputs:
  plaintext: {port: [in0, in1]}
  key: {port: [in0, in1]}
output: {port: out, layout: byte}
sequence:
  - {set: {load_key: 1}, send: key, cycles: 16}
  - {set: {load_key: 0, load_text: 1}, send: plaintext, cycles: 16}
  - {set: {load_text: 0, go: 1, in0: 0, in1: 0}, label: started}
  - {set: {go: 0}, wait: valid, read: output, cycles: 16}
probes:
  text: {nets: [text0, text1], layout: net, at: started}
