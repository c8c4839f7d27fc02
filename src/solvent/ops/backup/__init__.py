"""Backups: one encrypted archive of a venture, and the stopped venture that comes back from it."""
