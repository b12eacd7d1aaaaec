# Every core with 3 shares, under registers and toggle with 10M traces. Takes about half an hour.
name: cores-3-shares
seed: 1
target: {platform: rtl, shares: 3, window: two-rounds}
scope: {model: [registers, toggle]}
datasets:
  fixed-vs-random: {traces: 10M, vary: both, store: false}
analyses:
  tvla: {pairs: false}
sweep:
  target:
    - {cipher: pyjamask-96, variant: round}
    - {cipher: pyjamask-96, variant: serial}
    - {cipher: pyjamask-128, variant: round}
    - {cipher: pyjamask-128, variant: serial}
    - {cipher: fantomas, variant: round}
    - {cipher: fantomas, variant: serial}
    - {cipher: robin, variant: round}
    - {cipher: robin, variant: serial}
    - {cipher: robin-star, variant: round}
    - {cipher: robin-star, variant: serial}
    - {cipher: primate-80, variant: round}
    - {cipher: primate-80, variant: serial}
    - {cipher: primate-120, variant: round}
    - {cipher: primate-120, variant: serial}
    - {cipher: aes-128, variant: round}
    - {cipher: aes-128, variant: serial}
    - {cipher: noekeon, variant: round}
    - {cipher: noekeon, variant: serial}
    - {cipher: noekeon-indirect, variant: round}
    - {cipher: noekeon-indirect, variant: serial}
    - {cipher: skinny-128-256, variant: 128-bit}
    - {cipher: skinny-128-256, variant: 32-bit}
    - {cipher: skinny-128-256, variant: serial}
    - {cipher: small-psquare-1, variant: round}
    - {cipher: small-psquare-1, variant: half-round}
    - {cipher: small-psquare-1, variant: serial}
