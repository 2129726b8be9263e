"""Table 1: who or what the rows are, overall and by group."""
