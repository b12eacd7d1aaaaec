# Each hardware gadget on its own: with d shares, it leaks at order d and not below.
name: gadgets
target: {platform: rtl}
datasets:
  fixed-vs-random: {traces: 10M, store: false}
sweep:
  target:
    - {cipher: and-gadget, variant: hpc2}
    - {cipher: and-gadget, variant: hpc3}
    - {cipher: square-gadget}
  target.shares: [2, 3, 4]
