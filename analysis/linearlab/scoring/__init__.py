"""A Model and a file -> the same rows with predictions, and a summary of them, in flat memory.

batch scores one stretch of rows; drift and realised count what the summary needs; streaming runs through a file.
"""

from linearlab.scoring.streaming import score_file
from linearlab.scoring.summary import Summary

__all__ = ["Summary", "score_file"]
