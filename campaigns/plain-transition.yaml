# The same code under the transition model: leaks at order 1, and the report names the lines.
name: plain-transition
seed: 1
target: {cipher: pyjamask-128, shares: 2, variant: plain}
scope: {model: transition}
datasets:
  fixed-vs-random: {traces: 200k, store: false}
