"""Planning a sample: its strata, its allocation and its selection."""
