"""Tests, intervals, effects and diagnostics at the estimates."""
