"""Actions from other installed packages."""
