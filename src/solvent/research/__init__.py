"""Datasets, and missions with a deadline."""
