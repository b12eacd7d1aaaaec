# The 12 masked cores under the glitch model, with 1M traces each. Takes about 10 minutes.
name: masked-cores-glitch
target: {platform: rtl, window: two-rounds}
scope: {model: glitch}
datasets:
  fixed-vs-random: {traces: 1M, vary: text, store: false}
analyses:
  tvla: {pairs: false}
sweep:
  target:
    - {cipher: skinny-128-256, variant: 128-bit}
    - {cipher: skinny-128-256, variant: 32-bit}
    - {cipher: small-psquare-1, variant: round}
    - {cipher: small-psquare-1, variant: half-round}
  target.shares: [2, 3, 4]
