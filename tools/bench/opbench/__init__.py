"""Times every op from Python beside PyTorch and NumPy. See docs/checking.md."""

import os

# These would hold a side to fewer threads, older instructions or smaller pages. Each is read when its library loads.
_TUNING = ("ATEN_", "DNNL_", "GOMP_", "KMP_", "MKL_", "NPY_", "NUMPY_", "OMP_", "ONEDNN_", "OPENBLAS_")
for _name in [name for name in os.environ if name.startswith(_TUNING)]:
    del os.environ[_name]

# Where opdock is held to AVX2, so are the peers.
if os.environ.get("OPDOCK_ISA") == "avx2":
    os.environ["ATEN_CPU_CAPABILITY"] = "avx2"
    os.environ["MKL_ENABLE_INSTRUCTIONS"] = os.environ["ONEDNN_MAX_CPU_ISA"] = "AVX2"
    os.environ["NPY_DISABLE_CPU_FEATURES"] = "X86_V4 AVX512_ICL AVX512_SPR"
