"""Each module has `run(inputs)` and prints a line for each comparison."""
