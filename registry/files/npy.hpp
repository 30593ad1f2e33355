// NumPy's .npy format: one array, after a header of text.
#pragma once

#include <string_view>

#include "files/input_file.hpp"

namespace opdock::core {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// Throws what `load_npy` would, without reading the elements.
void check_npy(const InputFile& file);

/// An array in Fortran order keeps that order, in its strides.
Tensor load_npy(const InputFile& file);

void save_npy(const char* path, const Tensor& tensor);

}  // namespace opdock::core
