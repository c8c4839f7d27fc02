"""Removing one person from a venture, with the chain and the books left whole."""
