"""The largest inputs that are accepted; docs/campaigns.md lists them."""

DOCUMENT_BYTES = 1_000_000
DOCUMENT_NESTING = 32
TRACES = 10**11
SAMPLES = 10**8
INSTRUCTIONS = 10**8
SHARES = 128
