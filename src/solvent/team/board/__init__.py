"""The board of tasks: who has which, and how each ended."""
