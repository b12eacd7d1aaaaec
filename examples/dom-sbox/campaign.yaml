# A pipelined AES S-box in Verilog, with first-order domain-oriented masking.
# To see a leak, add: --set target.variant=flawed --out runs/flawed
name: dom-sbox
target: {manifest: target.yaml}
datasets:
  fixed-vs-random: {traces: 200k, store: false}
