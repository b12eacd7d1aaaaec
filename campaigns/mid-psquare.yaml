# Hardened 2-share mid-pSquare: 1M traces at order 1, and the SNR of each byte.
name: mid-psquare
seed: 1
target: {shares: 2, variant: hardened}
datasets:
  fixed-vs-random: {traces: 1M, store: false}
  profiling: {traces: 50k, store: false}
analyses: {tvla: {orders: [1]}, snr: {}, cost: {}}
sweep:
  target.cipher: [mid-psquare-0, mid-psquare-1, mid-psquare-2]
