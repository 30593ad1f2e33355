"""Checks and times a GPU plugin from an archive, on a machine with no build tools. See docs/gpu.md."""
