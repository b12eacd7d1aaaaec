name: fantomas-cbc
cipher: fantomas-cbc
extends: fantomas.yaml
sources: [fantomas.c, ../modes/cbc.c]
entry: mode_encrypt
operations: {decrypt: mode_decrypt}
inputs:
  plaintext: {symbol: plaintext, length: plaintext_bytes}
  key: {symbol: key}
  nonce: {symbol: nonce, shared: false}
output: {symbol: ciphertext, length: ciphertext_bytes}
accepted: accepted
windows:
  message: {start: message_begin, stop: message_end}
  first-round: {start: begin, stop: round_done}
