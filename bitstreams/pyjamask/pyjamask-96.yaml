extends: pyjamask-128.yaml
name: pyjamask-96
cipher: pyjamask-96
parameters: {ROWS: 3}
probes:
  x0: {nets: ciphertext, at: 0, words: [0, 1, 2, 3]}
  x1: {nets: ciphertext, at: 0, words: [4, 5, 6, 7]}
  x2: {nets: ciphertext, at: 0, words: [8, 9, 10, 11]}
variants:
  round: {parameters: {SBOXES: 32}, parallelism: 96}
  serial: {parameters: {SBOXES: 1}, parallelism: 3}
