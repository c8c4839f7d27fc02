"""A venture's own state: its life, its charter, its shifts and when its agents wake. It tells nobody: `gate` does."""
