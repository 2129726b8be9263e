"""Row blocks in, frozen records of estimates out."""
