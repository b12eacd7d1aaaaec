# Each hardware gadget on its own: with d shares, it leaks at order d and not below. Takes about a minute.
name: gadgets
target: {platform: rtl}
datasets:
  fixed-vs-random: {traces: 10M, store: false}
sweep:
  - {name: hpc2-2, target: {cipher: and-gadget, variant: hpc2, shares: 2}}
  - {name: hpc2-3, target: {cipher: and-gadget, variant: hpc2, shares: 3}}
  - {name: hpc2-4, target: {cipher: and-gadget, variant: hpc2, shares: 4}}
  - {name: hpc3-2, target: {cipher: and-gadget, variant: hpc3, shares: 2}}
  - {name: hpc3-3, target: {cipher: and-gadget, variant: hpc3, shares: 3}}
  - {name: hpc3-4, target: {cipher: and-gadget, variant: hpc3, shares: 4}}
  # Of all fixed inputs mod 127, the sharings of zero differ most from those of a random one.
  - {name: square-2, target: {cipher: square-gadget, shares: 2}, datasets.fixed-vs-random: {key: "0000"}}
  - {name: square-3, target: {cipher: square-gadget, shares: 3}, datasets.fixed-vs-random: {key: "0000"}}
  - {name: square-4, target: {cipher: square-gadget, shares: 4}, datasets.fixed-vs-random: {key: "0000", traces: 30M}}
