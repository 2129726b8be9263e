"""Threshold curves, rules, certification and calibration."""
