"""The visitor's work: one record, its history, where it is kept, and its file."""
