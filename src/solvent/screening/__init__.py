"""What may leave the venture."""
