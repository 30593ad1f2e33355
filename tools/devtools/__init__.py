"""Support code for tools/dev."""
