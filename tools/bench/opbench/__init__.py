"""Times every op from Python beside PyTorch and NumPy. See docs/checking.md."""

import os

# These would hold a side to fewer threads, older instructions or smaller pages. Each is read when its library loads.
_TUNING = ("ATEN_", "DNNL_", "GOMP_", "KMP_", "MKL_", "NPY_", "NUMPY_", "OMP_", "ONEDNN_", "OPENBLAS_")
for _name in [name for name in os.environ if name.startswith(_TUNING)]:
    del os.environ[_name]
