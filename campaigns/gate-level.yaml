# Two-share small-pSquare as a netlist: clean at order 1 under all three models, broken at order 2.
name: gate-level
target: {cipher: small-psquare-1, platform: rtl, variant: half-round, shares: 2}
datasets:
  fixed-vs-random: {traces: 200k, vary: text, store: false}
  profiling: {traces: 100k, store: false}
  attack: {traces: 20k, store: false}
