name: robin-star-ctr
cipher: robin-star-ctr
extends: fantomas-cbc.yaml
sources: [robin.c, ../modes/ctr.c]
defines: {FULL_STATE_CONSTANTS: 1}
variants: [hardened, plain]
