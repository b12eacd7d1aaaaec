# The Fantomas paper's Tables 1 and 2: unmasked CBC and CTR with each L-box, and the hardened cost too.
name: cost-fantomas
seed: 1
target: {shares: 1, message_bytes: 128}
analyses: {cost: {}}
published: {source: "Cruz et al., Efficient and secure software implementations of Fantomas, Tables 1 and 2, measured on a Cortex-M4"}
sweep:
  - target: {cipher: fantomas-cbc, variant: plain-table}
    published: {cycles_per_byte: 129.26, code_bytes: 1618}
  - target: {cipher: fantomas-cbc, variant: plain-table, operation: decrypt}
    published: {cycles_per_byte: 144.08, code_bytes: 1598}
  - target: {cipher: fantomas-ctr, variant: plain-table}
    published: {cycles_per_byte: 129.78, code_bytes: 1822}
  - target: {cipher: fantomas-cbc, variant: plain-compact}
    published: {cycles_per_byte: 211.02, code_bytes: 954}
  - target: {cipher: fantomas-cbc, variant: plain-compact, operation: decrypt}
    published: {cycles_per_byte: 216.69, code_bytes: 938}
  - target: {cipher: fantomas-ctr, variant: plain-compact}
    published: {cycles_per_byte: 211.53, code_bytes: 1158}
  - target: {cipher: fantomas-cbc, variant: plain-cache-filling}
    published: {cycles_per_byte: 182.21, code_bytes: 1798}
  - target: {cipher: fantomas-cbc, variant: plain-cache-filling, operation: decrypt}
    published: {cycles_per_byte: 181.99, code_bytes: 1726}
  - target: {cipher: fantomas-ctr, variant: plain-cache-filling}
    published: {cycles_per_byte: 182.73, code_bytes: 2002}
  - target: {cipher: fantomas-cbc, variant: plain}
    published: {cycles_per_byte: 491.3, code_bytes: 970}
  - target: {cipher: fantomas-cbc, variant: plain, operation: decrypt}
    published: {cycles_per_byte: 486.39, code_bytes: 898}
  - target: {cipher: fantomas-ctr, variant: plain}
    published: {cycles_per_byte: 491.82, code_bytes: 1174}
  - target: {cipher: fantomas-cbc, variant: hardened}
  - target: {cipher: fantomas-ctr, variant: hardened}
