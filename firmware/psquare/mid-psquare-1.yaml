name: mid-psquare-1
cipher: mid-psquare-1
extends: small-psquare-1.yaml
sources: [mid_psquare.c]
probes:
  x: {at: squaring, symbol: bases}
  round1: {at: round_done, symbol: state, words: 4}
