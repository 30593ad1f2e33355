// A few elements of a vector on the CPU, read and written through one array in place: an op would cost more than the
// work. Whatever is unusual or wrong is left to the ops.
#pragma once

#include <opdock/value.hpp>

namespace opdock::python {

/// Whether `key` is a short vector of int64 with none negative, which means the same to every indexing op.
bool is_few_positions(const Tensor& key);

/// `vector[key]`, or no tensor.
Tensor read_few(const Tensor& vector, const Tensor& key);

/// `vector[key] = values`. False, with nothing written, if that needs the op.
bool write_few(const Tensor& vector, const Tensor& key, const Operand& values);

}  // namespace opdock::python
