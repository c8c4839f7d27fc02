"""The storefront: serves the venture's sites and apps from the owner's own server."""
