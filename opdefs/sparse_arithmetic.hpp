// The C++ functions of sparse_arithmetic.yaml.
#pragma once

#include "sparse/products.hpp"
#include "sparse/sums.hpp"
