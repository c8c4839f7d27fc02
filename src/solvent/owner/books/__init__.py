"""The books as the owner reads and changes them, and their regular review."""
