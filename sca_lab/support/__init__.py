"""What every other package builds on: errors, files, threads, kernels and random streams."""
