"""The pages. Each reads the owner's views, and fills in a template."""
