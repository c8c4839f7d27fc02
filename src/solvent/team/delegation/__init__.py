"""Handing a question to another model."""
