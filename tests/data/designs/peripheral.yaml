name: peripheral
cipher: and-64
sources: [peripheral.v, dom_and.v]
top: peripheral
shares: 2
inputs:
  plaintext: {port: wdata, byte_order: big}
  key: {port: wdata, byte_order: big}
output: {port: rdata, byte_order: big}
sequence:
  - {set: {write: 1, address: "0:4"}, send: plaintext, cycles: 4}
  - {set: {address: [4, 5, 6, 7]}, send: key, cycles: 4}
  - {set: {address: 4'he, wdata: random}, cycles: 2}
  - {set: {address: 0xc, wdata: 0}}
  - {set: {write: 0, address: 13}, wait: "rdata[0]"}
  - repeat: 4
    steps:
      - {set: {address: "8:12"}}
      - {set: {address: 15}, read: output}
