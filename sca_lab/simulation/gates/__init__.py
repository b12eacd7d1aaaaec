"""The netlist engine: a clocked circuit of gates, run for 512 traces at once with one trace a bit."""
