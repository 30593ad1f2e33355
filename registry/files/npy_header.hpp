// The header of a .npy file: a Python dictionary, as text.
#pragma once

#include <opdock/dims.hpp>
#include <string>
#include <string_view>

namespace opdock::core {

struct NpyHeader {
  DType dtype = DType::float32;
  bool big_endian = false;
  bool fortran_order = false;
  Dims shape;
};

NpyHeader parse_npy_header(std::string_view text);

/// For little-endian data in row-major order.
std::string format_npy_header(DType dtype, IntSpan shape);

}  // namespace opdock::core
