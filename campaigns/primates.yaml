# Hardened 2-share PRIMATE-80 and -120: 1M traces at order 1, and key recovery at order 2.
name: primates
seed: 1
target: {shares: 2, variant: hardened}
datasets:
  fixed-vs-random: {traces: 1M, store: false}
  profiling: {traces: 50k, store: false}
  attack: {traces: 30k, store: false}
analyses: {tvla: {orders: [1]}, snr: {}, sasca: {}, cost: {}}
sweep:
  target.cipher: [primate-80, primate-120]
