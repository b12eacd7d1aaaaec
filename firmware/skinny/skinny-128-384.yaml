name: skinny-128-384
cipher: skinny-128-384
extends: skinny-128-256.yaml
defines: {TWEAKS: 2}
