"""`solvent doctor`: the launch checklist, with each item really tried."""
