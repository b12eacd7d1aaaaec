# A table-masked AES-128 for the Cortex-M4, built with arm-none-eabi-gcc and newlib.
# To test it:       make && sca-lab run campaign.yaml
# To see a flaw:    make FLAW=1 && sca-lab run campaign.yaml --out runs/flawed
# Even without the flaw, bytes with the same mask follow each other in registers and on buses. To see that:
#                   make && sca-lab run campaign.yaml --set scope.model=transition --out runs/transition
name: table-aes
target: {manifest: target.yaml}
scope: {model: value}
datasets:
  # The key varies with the plaintext, so that the key schedule is tested too.
  fixed-vs-random: {traces: 200k, vary: both, store: false}
