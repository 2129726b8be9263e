"""Models side by side on the same held-out rows: their errors, their curves, and ways to rebalance."""
