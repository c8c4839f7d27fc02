"""The storefront's own process. It holds no secret, and imports nothing that opens a venture."""
