# The Pyjamask paper's Table 15: the ANDs and 32-bit AND gadgets of every primitive.
name: cost-ands
seed: 1
target: {variant: plain, shares: 2}
analyses: {cost: {}}
published: {source: "Goudarzi et al., ToSC 2020, Table 15"}
sweep:
  - {target.cipher: pyjamask-96, published: {and_gates: 1344, and_gadgets: 42}}
  - {target.cipher: pyjamask-128, published: {and_gates: 1792, and_gadgets: 56}}
  - {target.cipher: fantomas, published: {and_gates: 2304, and_gadgets: 72}}
  - {target.cipher: robin, published: {and_gates: 3072, and_gadgets: 96}}
  - {target.cipher: noekeon, published: {and_gates: 2048, and_gadgets: 64}}
  - {target.cipher: aes-128, published: {and_gates: 5120, and_gadgets: 160}}
  - target.cipher: robin-star
  - target.cipher: skinny-128-128
  - target.cipher: skinny-128-256
  - target.cipher: skinny-128-384
  - target.cipher: primate-80
  - target.cipher: primate-120
  - target.cipher: small-psquare-0
  - target.cipher: small-psquare-1
  - target.cipher: small-psquare-2
  - target.cipher: mid-psquare-0
  - target.cipher: mid-psquare-1
  - target.cipher: mid-psquare-2
