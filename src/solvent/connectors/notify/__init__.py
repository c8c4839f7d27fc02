"""Alerts by Apprise."""
