"""The time series of a config's released rounds: indices, annual totals, vintages and benchmarking."""
