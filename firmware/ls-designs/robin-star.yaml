name: robin-star
cipher: robin-star
extends: fantomas.yaml
sources: [robin.c]
defines: {FULL_STATE_CONSTANTS: 1}
variants: [hardened, plain]
