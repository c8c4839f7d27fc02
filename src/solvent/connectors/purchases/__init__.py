"""Purchases that the owner pays for."""
