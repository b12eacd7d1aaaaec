# Hardened 2-share APE, HANUMAN and GIBBON, in both directions, on a whole and a partial block.
name: primates-modes
seed: 1
target: {shares: 2, variant: hardened, message_bytes: 6, ad_bytes: 1}
datasets:
  fixed-vs-random: {traces: 15k, store: false}
analyses:
  tvla: {orders: [1], effect_size: 0.15}
controls: {traces: 4k}
sweep:
  target.cipher: [ape-80, ape-120, hanuman-80, hanuman-120, gibbon-80, gibbon-120]
  target.operation: [encrypt, decrypt]
