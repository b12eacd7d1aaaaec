# The 2- and 3-share cores of prime-vs-boolean with no noise but their own. Takes about 12 minutes.
name: prime-vs-boolean-quiet
seed: 1
target: {platform: rtl, window: two-rounds}
scope: {model: registers, noise: 0, groups: false}
datasets:
  fixed-vs-random: {vary: text, store: false}
  profiling: {traces: 1M, store: false}
  attack: {store: false}
analyses:
  tvla: {pairs: false}
  snr: {}
  sasca: {words: strongest}
sweep:
  - <<: &skinny
      target.cipher: skinny-128-256
      datasets.fixed-vs-random: {plaintext: 3a0c47767a26a68dd382a695e7022e25, key: 009cec81605d4ac1d2ae9e3085d7a1f3, tweak: 1ac123ebfc00fddcf01046ceeddfcab3}
    name: skinny-128-bit-2
    target: {variant: 128-bit, shares: 2}
    datasets: &two {fixed-vs-random.traces: 3M, attack.traces: 3M}
  - <<: *skinny
    name: skinny-128-bit-3
    target: {variant: 128-bit, shares: 3}
    datasets: &three {fixed-vs-random.traces: 30M, attack.traces: 30M}
  - <<: *skinny
    name: skinny-32-bit-2
    target: {variant: 32-bit, shares: 2}
    datasets: *two
  - <<: *skinny
    name: skinny-32-bit-3
    target: {variant: 32-bit, shares: 3}
    datasets: *three
  - <<: &psquare
      target.cipher: small-psquare-1
      datasets.fixed-vs-random: {plaintext: 52303467370d0e27245748627b6f7b19, key: 2d60056d3b2e0c1e152a6b5507111026, tweak: 3239495a5d2f0d207077415f5f5c1661}
    name: psquare-round-2
    target: {variant: round, shares: 2}
    datasets: *two
  - <<: *psquare
    name: psquare-round-3
    target: {variant: round, shares: 3}
    datasets: *three
  - <<: *psquare
    name: psquare-half-round-2
    target: {variant: half-round, shares: 2}
    datasets: *two
  - <<: *psquare
    name: psquare-half-round-3
    target: {variant: half-round, shares: 3}
    datasets: *three
