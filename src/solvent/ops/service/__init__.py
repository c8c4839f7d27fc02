"""Solvent under systemd. `--host` imports this file on laptops, so it holds only where the launchers are."""

SYSTEM_LAUNCHER = "etc/solvent/launcher"
USER_LAUNCHER = ".config/solvent/launcher"
