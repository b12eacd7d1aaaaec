# Plain 2-share Pyjamask-128 under the value model: clean at order 1 with 1M traces.
name: plain-value
seed: 1
target: {cipher: pyjamask-128, shares: 2, variant: plain}
scope: {model: value}
datasets:
  fixed-vs-random: {traces: 1M, store: false}
