# Everything that building, testing and benchmarking needs. `tools/dev` installs it into `.env/`.
name: opdock
channels:
  - conda-forge
dependencies:
  # Toolchain
  - cmake=4.*
  - ninja=1.*
  - ccache=4.*
  - cxx-compiler=2.*
  - gxx=15.*
  - clang=22.*
  - clang-tools=22.*
  - compiler-rt=22.*
  # Libraries. LLVM's OpenMP runtime, unlike GNU's, keeps working in a forked child.
  - _openmp_mutex=*=*_llvm
  - onednn=3.13.*=omp_*
  - libhwy=1.4.*
  - sleef=3.9.*
  - libboost-devel=1.91.*
  - yaml-cpp=0.8.*
  - fmt=12.*
  - cli11=2.*
  - nlohmann_json=3.*
  - dlpack=1.*
  - openmpi=5.*
  - python=3.12.*
  - nanobind=2.*
  # Packaging
  - scikit-build-core=1.*
  - wheel
  - patchelf
  # Tests, benchmarks and the peers that they compare with
  - gtest
  - benchmark
  - numpy=2.*
  - scipy
  - pytorch-cpu>=2.12
  - onnxruntime
  - safetensors
  - huggingface_hub
  - pillow
  - tokenizers
  - matplotlib-base
  - pytest
  - pytest-xdist
  - jsonschema
  - pyyaml
  - ruff
  - mypy
