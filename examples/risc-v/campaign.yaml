# A masked AND on two shares, in RV32IMC assembly.
# To see a leak, add: --set target.variant=flawed --out runs/flawed
name: masked-and
target: {manifest: target.yaml}
datasets:
  fixed-vs-random: {traces: 200k, store: false}
