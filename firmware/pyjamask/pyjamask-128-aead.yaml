name: pyjamask-128-aead
cipher: pyjamask-128-aead
extends: pyjamask-128.yaml
sources: [pyjamask.c, ../modes/ocb.c]
entry: mode_encrypt
operations: {decrypt: mode_decrypt}
inputs:
  plaintext: {symbol: plaintext, length: plaintext_bytes}
  key: {symbol: key}
  nonce: {symbol: nonce, shared: false}
  ad: {symbol: ad, shared: false, length: ad_bytes}
output: {symbol: ciphertext, length: ciphertext_bytes}
accepted: accepted
windows:
  message: {start: message_begin, stop: message_end}
  first-round: {start: begin, stop: round_done}
