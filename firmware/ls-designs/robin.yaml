name: robin
cipher: robin
extends: fantomas.yaml
sources: [robin.c]
variants: [hardened, plain]
