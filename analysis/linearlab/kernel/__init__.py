"""Rows as arrays, the linear algebra of a block of them, and the threads that sum over blocks."""
