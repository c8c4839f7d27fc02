"""Work that is handed in passes its checks, then the lead, then the owner."""
