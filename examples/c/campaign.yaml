# A masked step in C for the Cortex-M4, with the lab's gadgets.
# To see a leak, add: --set target.variant=hardened-flawed --out runs/flawed
name: chi
target: {manifest: target.yaml, shares: 2}
datasets:
  fixed-vs-random: {traces: 200k, store: false}
