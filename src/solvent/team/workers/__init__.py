"""Outside workers, which take tasks on leases over HTTP or MCP."""
