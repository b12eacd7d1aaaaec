# Hardened 2-share Pyjamask-128: clean at order 1, broken at order 2. A few seconds.
name: quickstart
seed: 1
target: {cipher: pyjamask-128, platform: cortex-m4, shares: 2, variant: hardened}
scope: {kind: simulated, model: transition, noise: 1.0}
datasets:
  fixed-vs-random: {traces: 200k, store: false}  # the whole cipher, analysed as it streams
  profiling: {traces: 30k}                       # the first round, with every share known
  attack: {traces: 30k}
analyses:
  tvla:
    orders: [1, 2]
    pairs: {window: first-sbox, traces: 10k}
  snr: {}
  sasca: {}
