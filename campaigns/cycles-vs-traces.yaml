# Every hardened primitive's cycles against its traces to key recovery, with 1 and 2 shares.
name: cycles-vs-traces
seed: 1
target: {variant: hardened}
datasets:
  profiling: {traces: 50k, store: false}
  attack: {traces: 30k, store: false}
analyses: {sasca: {}, cost: {}}
sweep:
  target.cipher: [pyjamask-96, pyjamask-128, fantomas, robin, robin-star, primate-80, primate-120,
                  small-psquare-0, small-psquare-1, small-psquare-2, aes-128, skinny-128-128,
                  skinny-128-256, skinny-128-384, noekeon, noekeon-indirect]
  target.shares: [1, 2]
