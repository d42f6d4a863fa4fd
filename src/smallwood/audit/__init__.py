"""The record of what made each figure, and the checks and comparisons that rest on it."""
