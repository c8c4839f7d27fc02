"""Makes a venture from an OpenClaw installation."""
