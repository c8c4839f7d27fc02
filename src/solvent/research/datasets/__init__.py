"""Dated snapshots of data, and the bounded SQL by which figures come from code."""
