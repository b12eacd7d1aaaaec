# Hardened 2-share CBC and CTR over the LS-designs, in both directions, on two blocks.
name: ls-modes
seed: 1
target: {shares: 2, variant: hardened, message_bytes: 32}
datasets:
  fixed-vs-random: {traces: 40k, store: false}
analyses:
  tvla: {orders: [1], effect_size: 0.1}
controls: {traces: 4k}
sweep:
  target.cipher: [fantomas-cbc, fantomas-ctr, robin-cbc, robin-ctr, robin-star-cbc, robin-star-ctr]
  target.operation: [encrypt, decrypt]
