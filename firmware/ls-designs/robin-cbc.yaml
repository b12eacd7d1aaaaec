name: robin-cbc
cipher: robin-cbc
extends: fantomas-cbc.yaml
sources: [robin.c, ../modes/cbc.c]
variants: [hardened, plain]
