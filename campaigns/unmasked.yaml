# Pyjamask-128 with one share: leaks at order 1, and falls to CPA and the profiled attack.
name: unmasked
seed: 1
target: {cipher: pyjamask-128, shares: 1, variant: plain}
datasets:
  fixed-vs-random: {traces: 10k, store: false}
  profiling: {traces: 20k, store: false}
  attack: {traces: 20k, store: false}
analyses: {tvla: {}, snr: {}, cpa: {}, sasca: {}}
