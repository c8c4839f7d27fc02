"""Turns a file into text or a picture. It runs only in the sandbox, and imports nothing else of Solvent."""
