name: robin-star-cbc
cipher: robin-star-cbc
extends: fantomas-cbc.yaml
sources: [robin.c, ../modes/cbc.c]
defines: {FULL_STATE_CONSTANTS: 1}
variants: [hardened, plain]
