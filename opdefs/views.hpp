// The geometry of each view.
#pragma once

#include <algorithm>
#include <cstdint>
#include <opdock/args/views.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/creation.hpp>
#include <opdock/ops/views.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace opdock::rules {

/// A view's shape and strides while they are being worked out.
struct Geometry {
  explicit Geometry(const Tensor& of) : base(of), shape(of.shape()), strides(of.strides()) {}

  void erase(std::int64_t dim) {
    shape.erase(dim);
    strides.erase(dim);
  }
  Tensor view(std::int64_t offset = 0) const { return base.as_strided(shape, strides, offset); }

  const Tensor& base;
  Dims shape;
  Dims strides;
};

/// For ops that cut along a dimension, which a 0-d tensor lacks.
inline std::int64_t existing_dim(const Tensor& input, std::int64_t dim, std::string_view argument = "dim") {
  if (input.ndim() == 0) fail<IndexError>("it needs a tensor of at least one dimension");
  return wrap_dim(dim, input.ndim(), argument);
}

inline Dims resolve_wildcard(IntSpan wanted, std::int64_t numel) {
  Dims shape(wanted);
  auto* const wildcard = std::ranges::find(shape, -1);
  if (wildcard != shape.end()) {
    *wildcard = 1;
    if (std::ranges::count(shape, -1) > 0) fail<ValueError>("only one size may be -1, got ", wanted);
    const std::int64_t known = count_elements(shape);
    if (known == 0) fail<ValueError>("beside a size of 0, -1 could be anything: ", wanted);
    *wildcard = numel / known;
  }
  if (count_elements(shape) != numel) fail<ValueError>("the shape ", wanted, " cannot hold ", numel, " elements");
  return shape;
}

/// Each new dimension must fall within one run of old dimensions that step evenly through memory.
inline std::optional<Dims> strides_after_reshape(const Tensor& input, IntSpan shape) {
  Dims strides(shape.rank(), 1);
  int old_dim = input.ndim() - 1;
  std::int64_t step = 1;
  std::int64_t left_in_run = 1;
  for (int dim = shape.rank() - 1; dim >= 0; --dim) {
    if (left_in_run == 1 && shape[dim] > 1) {
      while (input.size(old_dim) == 1) --old_dim;
      step = input.stride(old_dim);
      while (old_dim >= 0 && (input.size(old_dim) == 1 || input.stride(old_dim) == step * left_in_run)) {
        left_in_run *= input.size(old_dim--);
      }
    }
    if (left_in_run % shape[dim] != 0) return std::nullopt;
    strides[dim] = step;
    step *= shape[dim];
    left_in_run /= shape[dim];
  }
  return strides;
}

/// `shape` holds as many elements as `input`.
inline Tensor in_shape(const Tensor& input, IntSpan shape) {
  if (input.is_contiguous()) return input.as_strided(shape, contiguous_strides(shape));
  if (const auto strides = strides_after_reshape(input, shape)) return input.as_strided(shape, *strides);
  return contiguous(input).as_strided(shape, contiguous_strides(shape));
}

inline Tensor reshaped(const args::reshape& args) {
  return in_shape(args.input, resolve_wildcard(args.shape, args.input.numel()));
}

inline Tensor flattened(const args::flatten& args) {
  const IntSpan old_shape = args.input.ndim() > 0 ? args.input.shape() : IntSpan(&args.input.handle()->numel, 1);
  const std::int64_t first = wrap_dim(args.start_dim, old_shape.rank(), "start_dim");
  const std::int64_t last = wrap_dim(args.end_dim, old_shape.rank(), "end_dim");
  if (first > last) fail<ValueError>("'start_dim' (", args.start_dim, ") comes after 'end_dim' (", args.end_dim, ")");
  Dims shape(old_shape.first(first));
  shape.push_back(count_elements(old_shape.subspan(first, last - first + 1)));
  shape.append(old_shape.subspan(last + 1));
  return in_shape(args.input, shape);
}

inline Tensor squeezed(const args::squeeze& args) {
  const DimSet chosen = args.dim ? wrap_dims(*args.dim, args.input.ndim()) : ~DimSet{0};
  Geometry geometry(args.input);
  for (int dim = args.input.ndim() - 1; dim >= 0; --dim) {
    if (contains(chosen, dim) && geometry.shape[dim] == 1) geometry.erase(dim);
  }
  return geometry.shape.rank() == args.input.ndim() ? args.input : geometry.view();
}

inline Tensor unsqueezed(const args::unsqueeze& args) {
  const std::int64_t dim = wrap_dim(args.dim, args.input.ndim() + 1);
  Geometry geometry(args.input);
  geometry.strides.insert(dim, dim < args.input.ndim() ? geometry.shape[dim] * geometry.strides[dim] : 1);
  geometry.shape.insert(dim, 1);
  return geometry.view();
}

inline Tensor permuted(const args::permute& args) {
  const Tensor& input = args.input;
  if (args.dims.count != input.ndim()) {
    fail<ValueError>("'dims' must list all ", input.ndim(), " dimensions, got ", IntSpan(args.dims));
  }
  wrap_dims(args.dims, input.ndim(), "dims");
  Geometry geometry(input);
  for (int dim = 0; dim < input.ndim(); ++dim) {
    geometry.shape[dim] = input.size(args.dims[dim]);
    geometry.strides[dim] = input.stride(args.dims[dim]);
  }
  return geometry.view();
}

inline Tensor transposed(const args::transpose& args) {
  const std::int64_t first = wrap_dim(args.dim0, args.input.ndim(), "dim0");
  const std::int64_t second = wrap_dim(args.dim1, args.input.ndim(), "dim1");
  Geometry geometry(args.input);
  if (first != second) {
    std::swap(geometry.shape[first], geometry.shape[second]);
    std::swap(geometry.strides[first], geometry.strides[second]);
  }
  return geometry.view();
}

inline Tensor broadcast(const args::broadcast_to& args) {
  Dims shape(args.size);
  for (int back = 1; back <= std::min(shape.rank(), args.input.ndim()); ++back) {
    if (shape[shape.rank() - back] == -1) shape[shape.rank() - back] = args.input.size(-back);
  }
  return args.input.as_strided(shape, broadcast_strides(args.input, shape));
}

/// `length` positions along `dim`, `step` apart, all of which exist.
inline Tensor stretch_of(const Tensor& input, std::int64_t dim, std::int64_t start, std::int64_t length,
                         std::int64_t step = 1) {
  Geometry geometry(input);
  geometry.shape[dim] = length;
  if (length > 1) geometry.strides[dim] *= step;
  return geometry.view(start * input.stride(dim));
}

inline Tensor narrowed(const args::narrow& args) {
  const std::int64_t dim = existing_dim(args.input, args.dim);
  const std::int64_t size = args.input.size(dim);
  if (args.start < -size || args.start > size) {
    fail<IndexError>("'start' must be in [", -size, ", ", size, "], got ", args.start);
  }
  const std::int64_t start = args.start < 0 ? args.start + size : args.start;
  if (args.length < 0 || args.length > size - start) {
    fail<ValueError>("'length' must be in [0, ", size - start, "], got ", args.length);
  }
  return stretch_of(args.input, dim, start, args.length);
}

inline Tensor position_along(const Tensor& input, std::int64_t dim, std::int64_t index) {
  Geometry geometry(input);
  geometry.erase(dim);
  return geometry.view(index * input.stride(dim));
}

inline Tensor selected(const args::select& args) {
  const std::int64_t dim = existing_dim(args.input, args.dim);
  const std::int64_t size = args.input.size(dim);
  if (args.index < -size || args.index >= size) {
    fail<IndexError>("'index' is ", args.index, ", and dimension ", dim, " has size ", size);
  }
  return position_along(args.input, dim, args.index < 0 ? args.index + size : args.index);
}

inline Tensor sliced(const args::slice& args) {
  const std::int64_t dim = existing_dim(args.input, args.dim);
  if (args.step == 0) fail<ValueError>("'step' cannot be 0");
  const std::int64_t size = args.input.size(dim);
  const bool forward = args.step > 0;
  const std::int64_t low = forward ? 0 : -1;
  const auto bound = [&](const Optional<std::int64_t>& given, std::int64_t otherwise) {
    return given ? std::clamp(*given < 0 ? *given + size : *given, low, low + size) : otherwise;
  };
  const std::int64_t start = bound(args.start, forward ? 0 : size - 1);
  const std::int64_t end = bound(args.end, forward ? size : -1);
  const bool any = forward ? start < end : start > end;
  const std::int64_t length = any ? ((end - start + (forward ? -1 : 1)) / args.step) + 1 : 0;
  return stretch_of(args.input, dim, start, length, args.step);
}

inline Tensor diagonal_of(const args::diagonal& args) {
  const Tensor& input = args.input;
  const std::int64_t rows = existing_dim(input, args.dim1, "dim1");
  const std::int64_t columns = existing_dim(input, args.dim2, "dim2");
  if (rows == columns) fail<ValueError>("'dim1' and 'dim2' are both dimension ", rows);
  const std::int64_t offset = std::clamp(args.offset, -input.size(rows), input.size(columns));
  const std::int64_t first_row = std::max<std::int64_t>(-offset, 0);
  const std::int64_t first_column = std::max<std::int64_t>(offset, 0);

  Geometry geometry(input);
  geometry.erase(std::max(rows, columns));
  geometry.erase(std::min(rows, columns));
  geometry.shape.push_back(std::min(input.size(rows) - first_row, input.size(columns) - first_column));
  geometry.strides.push_back(input.stride(rows) + input.stride(columns));
  return geometry.view((first_row * input.stride(rows)) + (first_column * input.stride(columns)));
}

inline std::vector<Tensor> reserve_pieces(std::int64_t count) {
  if (count > INT32_MAX) fail<ValueError>("it would give ", count, " tensors, and a list holds at most 2^31 - 1");
  std::vector<Tensor> pieces;
  pieces.reserve(count);
  return pieces;
}

inline std::vector<Tensor> equal_pieces(const Tensor& input, std::int64_t dim, std::int64_t length,
                                        std::int64_t count) {
  std::vector<Tensor> pieces = reserve_pieces(count);
  for (std::int64_t index = 0; index < count; ++index) {
    pieces.push_back(stretch_of(input, dim, index * length, std::min(length, input.size(dim) - (index * length))));
  }
  return pieces;
}

inline std::vector<Tensor> split_evenly(const args::split& args) {
  const std::int64_t dim = existing_dim(args.tensor, args.dim);
  const std::int64_t size = args.tensor.size(dim);
  const std::int64_t length = args.split_size_or_sections;
  if (length < 0 || (length == 0 && size > 0)) fail<ValueError>("the size of a piece must be positive, got ", length);
  return equal_pieces(args.tensor, dim, length, size == 0 ? 1 : divide_up(size, length));
}

inline std::vector<Tensor> split_by_sizes(const args::split_sections& args) {
  const std::int64_t dim = existing_dim(args.tensor, args.dim);
  const std::int64_t size = args.tensor.size(dim);
  const IntSpan lengths = args.split_size_or_sections;
  std::vector<Tensor> pieces = reserve_pieces(std::ssize(lengths));
  std::int64_t start = 0;
  for (const std::int64_t length : lengths) {
    if (length < 0 || length > size - start) break;
    pieces.push_back(stretch_of(args.tensor, dim, std::exchange(start, start + length), length));
  }
  if (pieces.size() != lengths.size() || start != size) {
    fail<ValueError>("the sizes ", lengths, " must not be negative, and must add up to ", size);
  }
  return pieces;
}

inline std::vector<Tensor> chunked(const args::chunk& args) {
  const std::int64_t dim = existing_dim(args.input, args.dim);
  if (args.chunks < 1) fail<ValueError>("'chunks' must be positive, got ", args.chunks);
  const std::int64_t size = args.input.size(dim);
  const std::int64_t length = divide_up(size, args.chunks);
  return equal_pieces(args.input, dim, length, size == 0 ? args.chunks : divide_up(size, length));
}

inline std::vector<Tensor> unbound(const args::unbind& args) {
  const std::int64_t dim = existing_dim(args.input, args.dim);
  const std::int64_t size = args.input.size(dim);
  std::vector<Tensor> pieces = reserve_pieces(size);
  for (std::int64_t index = 0; index < size; ++index) pieces.push_back(position_along(args.input, dim, index));
  return pieces;
}

inline Tensor complex_parts(const Tensor& input, std::int64_t part) {
  Dims strides(input.strides());
  for (std::int64_t& stride : strides) stride *= 2;
  return input.as_strided(input.shape(), strides, part, real_part(input.dtype()));
}

inline Tensor real_parts(const args::real& args) {
  return category(args.input.dtype()) == Category::complex ? complex_parts(args.input, 0) : args.input;
}

inline Tensor imaginary_parts(const args::imag& args) {
  if (category(args.input.dtype()) != Category::complex) {
    fail<TypeError>("it takes ", dtypes::complex, "; got ", args.input.dtype());
  }
  return complex_parts(args.input, 1);
}

}  // namespace opdock::rules
