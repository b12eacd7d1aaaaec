# Hardened 3-share AES-128: all pairs of samples of its first round, with power for an effect of 0.08.
name: aes-3-shares
seed: 1
target: {cipher: aes-128, shares: 3, variant: hardened, window: first-round}
datasets:
  fixed-vs-random: {traces: 60k, store: false}
analyses:
  tvla: {effect_size: 0.08, pairs: {window: first-round}}
