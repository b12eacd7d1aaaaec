"""Getting traces: which inputs to send, and the scopes that record the answers."""
