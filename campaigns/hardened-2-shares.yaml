# Hardened 2-share Pyjamask-128: clean at order 1 with 10M traces of the whole cipher. Minutes.
name: hardened-2-shares
seed: 1
target: {cipher: pyjamask-128, shares: 2, variant: hardened}
datasets:
  fixed-vs-random: {traces: 10M, store: false}
  profiling: {traces: 100k, store: false}
  attack: {traces: 50k, store: false}
analyses:
  tvla:
    orders: [1, 2]
    effect_size: 0.01
    pairs: {window: first-round, traces: 20k}
  snr: {}
  sasca: {}
