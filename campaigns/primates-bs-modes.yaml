# The hardened 2-share 8-lane modes, in both directions, on one block. Its traces are long, so they are few.
name: primates-bs-modes
seed: 1
target: {shares: 2, variant: hardened}
datasets:
  fixed-vs-random: {traces: 4k, store: false}
analyses:
  tvla: {orders: [1], effect_size: 0.3}
controls: {traces: 4k}
sweep:
  target.cipher: [ape-bs-80, ape-bs-120, hanuman-bs-80, hanuman-bs-120, gibbon-bs-80, gibbon-bs-120]
  target.operation: [encrypt, decrypt]
