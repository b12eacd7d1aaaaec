# Every core with 2 shares: cost, 10M traces and a profiled attack. Takes about an hour, and the extra fpga.
name: cores
seed: 1
target: {platform: rtl, shares: 2, window: two-rounds}
scope: {model: [registers, toggle]}
datasets:
  fixed-vs-random: {traces: 10M, vary: both, store: false}
  profiling: {traces: 200k, store: false}
  attack: {traces: 100k, store: false}
analyses:
  tvla: {pairs: false}
  sasca: {}
  cost: {board: ice40}
sweep:
  - target: {cipher: pyjamask-96, variant: round}
  - target: {cipher: pyjamask-96, variant: serial}
  - target: {cipher: pyjamask-128, variant: round}
  - target: {cipher: pyjamask-128, variant: serial}
  - target: {cipher: fantomas, variant: round}
  - target: {cipher: fantomas, variant: serial}
  - target: {cipher: robin, variant: round}
  - target: {cipher: robin, variant: serial}
  - target: {cipher: robin-star, variant: round}
  - target: {cipher: robin-star, variant: serial}
  - target: {cipher: primate-80, variant: round}
  - target: {cipher: primate-80, variant: serial}
  - target: {cipher: primate-120, variant: round}
  - target: {cipher: primate-120, variant: serial}
  - target: {cipher: aes-128, variant: round}
  - target: {cipher: aes-128, variant: serial}
  - target: {cipher: noekeon, variant: round}
  - target: {cipher: noekeon, variant: serial}
  - target: {cipher: noekeon-indirect, variant: round}
  - target: {cipher: noekeon-indirect, variant: serial}
  - target: {cipher: skinny-128-256, variant: 128-bit}
  - target: {cipher: skinny-128-256, variant: 32-bit}
  - target: {cipher: skinny-128-256, variant: serial}
  - target: {cipher: small-psquare-1, variant: round}
  - target: {cipher: small-psquare-1, variant: half-round}
  - target: {cipher: small-psquare-1, variant: serial}
  - name: pyjamask-128_unmasked
    target: {cipher: pyjamask-128, variant: round, shares: 1}
    datasets.fixed-vs-random.traces: 100k
    published: {source: "Goudarzi et al., ToSC 2020, an estimate", area_ge: 5200}
