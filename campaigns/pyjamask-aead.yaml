# Both hardened 2-share Pyjamask AEADs, in both directions, on a whole and a partial block.
name: pyjamask-aead
seed: 1
target: {shares: 2, variant: hardened, message_bytes: 17, ad_bytes: 17}
datasets:
  fixed-vs-random: {traces: 200k, store: false}
analyses:
  tvla: {orders: [1]}
controls: {traces: 4k}
sweep:
  target.cipher: [pyjamask-96-aead, pyjamask-128-aead]
  target.operation: [encrypt, decrypt]
