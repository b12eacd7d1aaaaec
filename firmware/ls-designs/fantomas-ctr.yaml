name: fantomas-ctr
cipher: fantomas-ctr
extends: fantomas-cbc.yaml
sources: [fantomas.c, ../modes/ctr.c]
