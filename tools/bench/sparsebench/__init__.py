"""Times the sparse ops from Python beside SciPy and PyTorch. See docs/sparse.md."""

import opbench  # noqa: F401  It clears the variables that would hold a side back, before any side is loaded.
