"""Looking after a venture and its server: making, backing up, erasing, checking and importing."""
