"""Times what a host does besides calling ops: conversions and operators in Python, tensor files, and processes."""
