# A masked AND of two bytes in Verilog, with two shares.
# To see a leak, add: --set target.variant=flawed --out runs/flawed
name: dom-and
target: {manifest: target.yaml}
datasets:
  fixed-vs-random: {traces: 200k, store: false}
