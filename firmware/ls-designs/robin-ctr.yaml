name: robin-ctr
cipher: robin-ctr
extends: fantomas-cbc.yaml
sources: [robin.c, ../modes/ctr.c]
variants: [hardened, plain]
