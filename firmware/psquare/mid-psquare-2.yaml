name: mid-psquare-2
cipher: mid-psquare-2
extends: mid-psquare-1.yaml
defines: {TWEAKS: 2}
