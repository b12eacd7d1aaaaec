# The 12 masked cores under registers and toggle, with 1M, 10M and 100M traces. Takes about 25 minutes.
name: masked-cores
target: {platform: rtl, window: two-rounds}
scope: {model: [registers, toggle]}
datasets:
  fixed-vs-random: {vary: text, store: false}
analyses:
  tvla: {pairs: false}
sweep:
  - name: skinny-128-bit-2
    target: {cipher: skinny-128-256, variant: 128-bit, shares: 2}
    datasets.fixed-vs-random.traces: 1M
  - name: skinny-128-bit-3
    target: {cipher: skinny-128-256, variant: 128-bit, shares: 3}
    datasets.fixed-vs-random.traces: 10M
  - name: skinny-128-bit-4
    target: {cipher: skinny-128-256, variant: 128-bit, shares: 4}
    datasets.fixed-vs-random.traces: 100M
  - name: skinny-32-bit-2
    target: {cipher: skinny-128-256, variant: 32-bit, shares: 2}
    datasets.fixed-vs-random.traces: 1M
  - name: skinny-32-bit-3
    target: {cipher: skinny-128-256, variant: 32-bit, shares: 3}
    datasets.fixed-vs-random.traces: 10M
  - name: skinny-32-bit-4
    target: {cipher: skinny-128-256, variant: 32-bit, shares: 4}
    datasets.fixed-vs-random.traces: 100M
  - name: psquare-round-2
    target: {cipher: small-psquare-1, variant: round, shares: 2}
    datasets.fixed-vs-random.traces: 1M
  - name: psquare-round-3
    target: {cipher: small-psquare-1, variant: round, shares: 3}
    datasets.fixed-vs-random.traces: 10M
  - name: psquare-round-4
    target: {cipher: small-psquare-1, variant: round, shares: 4}
    datasets.fixed-vs-random.traces: 100M
  - name: psquare-half-round-2
    target: {cipher: small-psquare-1, variant: half-round, shares: 2}
    datasets.fixed-vs-random.traces: 1M
  - name: psquare-half-round-3
    target: {cipher: small-psquare-1, variant: half-round, shares: 3}
    datasets.fixed-vs-random.traces: 10M
  - name: psquare-half-round-4
    target: {cipher: small-psquare-1, variant: half-round, shares: 4}
    datasets.fixed-vs-random.traces: 100M
