name: hanuman-80
cipher: hanuman-80
extends: primate-80.yaml
sources: [primate.c, duplex.c]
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
  two-rounds: {start: begin, stop: {label: round_done, visit: 2}}
