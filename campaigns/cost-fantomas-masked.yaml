# The Fantomas paper's Table 3: one masked block from 1 to 10 shares. Its processor is another one.
name: cost-fantomas-masked
seed: 1
target: {cipher: fantomas}
analyses: {cost: {}}
published: {source: "Cruz et al., Efficient and secure software implementations of Fantomas, Table 3, measured on a Cortex-A15"}
sweep:
  - {target: {variant: plain-table, shares: 1}, published.cycles: 789}
  - {target: {variant: plain-table, shares: 2}, published.cycles: 17285}
  - {target: {variant: plain-table, shares: 3}, published.cycles: 19534}
  - {target: {variant: plain-table, shares: 4}, published.cycles: 29543}
  - {target: {variant: plain-table, shares: 5}, published.cycles: 38074}
  - {target: {variant: plain-table, shares: 6}, published.cycles: 46664}
  - {target: {variant: plain-table, shares: 7}, published.cycles: 59015}
  - {target: {variant: plain-table, shares: 8}, published.cycles: 73739}
  - {target: {variant: plain-table, shares: 9}, published.cycles: 91238}
  - {target: {variant: plain-table, shares: 10}, published.cycles: 108276}
  - {target: {variant: plain, shares: 1}, published.cycles: 6854}
  - {target: {variant: plain, shares: 2}, published.cycles: 31382}
  - {target: {variant: plain, shares: 3}, published.cycles: 36743}
  - {target: {variant: plain, shares: 4}, published.cycles: 53191}
  - {target: {variant: plain, shares: 5}, published.cycles: 68424}
  - {target: {variant: plain, shares: 6}, published.cycles: 82970}
  - {target: {variant: plain, shares: 7}, published.cycles: 101782}
  - {target: {variant: plain, shares: 8}, published.cycles: 125908}
  - {target: {variant: plain, shares: 9}, published.cycles: 148323}
  - {target: {variant: plain, shares: 10}, published.cycles: 169223}
