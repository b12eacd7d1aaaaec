# The LS-designs paper's Figure 4, on a Cortex-M4: cycles against shares, beside NOEKEON and AES.
name: cost-ls-designs
seed: 1
target: {variant: plain}
analyses: {cost: {}}
sweep:
  target.cipher: [fantomas, robin, noekeon, aes-128]
  target.shares: [1, 2, 3, 4, 5, 6, 8]
