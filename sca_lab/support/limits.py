"""The largest inputs that are accepted; docs/campaigns.md lists them."""

DOCUMENT_BYTES = 1_000_000
DOCUMENT_NESTING = 32
TRACES = 10**11
SAMPLES = 10**8
INSTRUCTIONS = 10**8
RAM_BYTES = 16 << 20  # of firmware, and as much again of code
SHARES = 128
GATES = 5 * 10**6  # with the flip-flops
GLITCH_EVALUATIONS = 2 * 10**7  # of gates, in one cycle
CYCLES = 10**6
SWEEP_POINTS = 10_000
MESSAGE_BYTES = 1 << 16  # of a mode's message or associated data
