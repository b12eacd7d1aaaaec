# The 2-share cores of prime-vs-boolean at its noise, with a fixed text, key and tweak of zeros. Seconds.
name: prime-vs-boolean-zeros
target: {platform: rtl, window: two-rounds}
seed: 1
scope: {model: registers, groups: false}
datasets:
  fixed-vs-random: {traces: 3M, vary: text, store: false, key: "00000000000000000000000000000000"}
sweep:
  - {name: skinny-128-bit-2, target: {cipher: skinny-128-256, variant: 128-bit}, scope.noise: 115.0}
  - {name: skinny-32-bit-2, target: {cipher: skinny-128-256, variant: 32-bit}, scope.noise: 112.0}
  - {name: psquare-round-2, target: {cipher: small-psquare-1, variant: round}, scope.noise: 76.1}
  - {name: psquare-half-round-2, target: {cipher: small-psquare-1, variant: half-round}, scope.noise: 58.1}
