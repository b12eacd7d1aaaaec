# Hardened 2-share AES-128: 1M traces at order 1, and key recovery at order 2.
name: aes
seed: 1
target: {cipher: aes-128, shares: 2, variant: hardened}
datasets:
  fixed-vs-random: {traces: 1M, store: false}
  profiling: {traces: 50k, store: false}
  attack: {traces: 30k, store: false}
analyses: {tvla: {orders: [1]}, snr: {}, sasca: {}, cost: {}}
