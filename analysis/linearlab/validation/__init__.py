"""Folds, and scores for rows that a model did not train on."""
