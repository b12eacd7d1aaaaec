"""The CPU engine: machine code is lifted to micro-operations and run for many traces at once."""
