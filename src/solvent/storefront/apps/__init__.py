"""Apps: an agent's programs that serve visitors, each from a frozen folder in a sandbox of its own."""
