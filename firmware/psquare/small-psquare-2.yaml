name: small-psquare-2
cipher: small-psquare-2
extends: small-psquare-1.yaml
defines: {TWEAKS: 2}
