"""Finds loops and stalls in any agent's history, with no venture."""
