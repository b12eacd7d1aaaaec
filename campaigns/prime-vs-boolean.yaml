# The small-pSquare paper's Table 3, simulated: 12 masked cores at its noise level. Takes about 50 minutes.
#
# Each target SNR is the paper's median, less what chance adds to an estimate from its 1M traces
# (0.00026 for bytes, 0.00013 mod 127). The fixed inputs are the designers' published vectors.
name: prime-vs-boolean
seed: 1
target: {platform: rtl, window: two-rounds}
scope: {model: registers}
datasets:
  fixed-vs-random: {vary: text, store: false}
  profiling: {traces: 1M, store: false}
  attack: {store: false}
analyses:
  tvla: {pairs: false}
  snr: {}
  sasca: {words: strongest}
published: {source: "Grassi, Masure, Méaux, Moos and Standaert, EUROCRYPT 2024, Table 3, measured on an FPGA"}
sweep:
  - <<: &skinny
      target.cipher: skinny-128-256
      datasets.fixed-vs-random: {plaintext: 3a0c47767a26a68dd382a695e7022e25, key: 009cec81605d4ac1d2ae9e3085d7a1f3, tweak: 1ac123ebfc00fddcf01046ceeddfcab3}
    name: skinny-128-bit-2
    target: {variant: 128-bit, shares: 2}
    datasets: &two {fixed-vs-random.traces: 30M, attack.traces: 30M}
    scope.snr: 0.00184
    published: {median_snr: 0.0021, traces_to_detect: 71k, traces_to_rank_1: 25k}
  - <<: *skinny
    name: skinny-128-bit-3
    target: {variant: 128-bit, shares: 3}
    datasets: &three {fixed-vs-random.traces: 10M, attack.traces: 10M}
    scope.snr: 0.00164
    published: {median_snr: 0.0019, traces_to_detect: 811k, traces_to_rank_1: 362k}
  - <<: *skinny
    name: skinny-128-bit-4
    target: {variant: 128-bit, shares: 4}
    datasets: &four {fixed-vs-random.traces: 100M, attack.traces: 100M}
    scope.snr: 0.00074
    published: {median_snr: 0.0010, traces_to_detect: 57M, traces_to_rank_1: 29832k}
  - <<: *skinny
    name: skinny-32-bit-2
    target: {variant: 32-bit, shares: 2}
    datasets: *two
    scope.snr: 0.00454
    published: {median_snr: 0.0048, traces_to_detect: 52k, traces_to_rank_1: 6k}
  - <<: *skinny
    name: skinny-32-bit-3
    target: {variant: 32-bit, shares: 3}
    datasets: *three
    scope.snr: 0.00254
    published: {median_snr: 0.0028, traces_to_detect: 680k, traces_to_rank_1: 157k}
  - <<: *skinny
    name: skinny-32-bit-4
    target: {variant: 32-bit, shares: 4}
    datasets: *four
    scope.snr: 0.00134
    published: {median_snr: 0.0016, traces_to_detect: 48M, traces_to_rank_1: 17169k}
  - <<: &psquare
      target.cipher: small-psquare-1
      datasets.fixed-vs-random: {plaintext: 52303467370d0e27245748627b6f7b19, key: 2d60056d3b2e0c1e152a6b5507111026, tweak: 3239495a5d2f0d207077415f5f5c1661}
    name: psquare-round-2
    target: {variant: round, shares: 2}
    datasets: *two
    scope.snr: 0.00177
    published: {median_snr: 0.0019, traces_to_detect: 321k, traces_to_rank_1: 213k}
  - <<: *psquare
    name: psquare-round-3
    target: {variant: round, shares: 3}
    datasets: *three
    scope.snr: 0.00117
    published: {median_snr: 0.0013, traces_to_detect: 8040k, traces_to_rank_1: 4002k}
  - <<: *psquare
    name: psquare-round-4
    target: {variant: round, shares: 4}
    datasets: *four
    scope.snr: 0.00097
    published: {median_snr: 0.0011, traces_to_detect: "> 100M", traces_to_rank_1: "> 100M"}
  - <<: *psquare
    name: psquare-half-round-2
    target: {variant: half-round, shares: 2}
    datasets: *two
    scope.snr: 0.00297
    published: {median_snr: 0.0031, traces_to_detect: 238k, traces_to_rank_1: 45k}
  - <<: *psquare
    name: psquare-half-round-3
    target: {variant: half-round, shares: 3}
    datasets: *three
    scope.snr: 0.00237
    published: {median_snr: 0.0025, traces_to_detect: 7040k, traces_to_rank_1: 1754k}
  - <<: *psquare
    name: psquare-half-round-4
    target: {variant: half-round, shares: 4}
    datasets: *four
    scope.snr: 0.00187
    published: {median_snr: 0.0020, traces_to_detect: "> 100M", traces_to_rank_1: "> 100M"}
