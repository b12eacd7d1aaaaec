# Hardened 3-share Pyjamask-128: its first round is clean at orders 1 and 2, pairs included. Minutes.
name: hardened-3-shares
seed: 1
target: {cipher: pyjamask-128, shares: 3, variant: hardened, window: first-round}
datasets:
  fixed-vs-random: {traces: 500k, store: false}
  profiling: {traces: 100k, store: false}
  attack: {traces: 500k, store: false}
analyses: {tvla: {}, snr: {}, sasca: {}}
