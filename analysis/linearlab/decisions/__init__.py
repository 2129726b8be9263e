"""Threshold curves, folds, certification and calibration."""
