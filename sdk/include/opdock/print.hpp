// Tensors as text, in the manner of PyTorch.
#pragma once

#include <opdock/capture.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <complex>
#include <limits>
#include <opdock/interop.hpp>
#include <opdock/sparse.hpp>
#include <ostream>
#include <string>
#include <vector>

namespace opdock {
namespace detail::print {

using Cells = std::vector<std::string>;

inline constexpr std::string_view kOpening = "tensor(";
inline constexpr std::size_t kLineWidth = 80;
inline constexpr int kPrecision = 4;
inline constexpr std::int64_t kMostShownInFull = 1000;
inline constexpr std::int64_t kMostShownInSummary = 10'000;
inline constexpr std::int64_t kEdgeItems = 3;

/// Inside a capture, no tensor's elements are known.
inline bool is_unknown(const Tensor& tensor) {
  const Tensor& elements = tensor.is_sparse() ? tensor.values() : tensor;
  return tensor.device().is_meta() || elements.is_placeholder() || opdock_api->plans->is_capturing() != 0;
}

/// How many items of each dimension are shown: all, `kEdgeItems` at either end, or only the first.
inline Dims shown_shape(const Tensor& tensor) {
  Dims shown = tensor.shape();
  if (tensor.numel() <= kMostShownInFull) return shown;
  for (std::int64_t& size : shown) size = std::min(size, 2 * kEdgeItems);
  for (int dim = 0; count_elements(shown) > kMostShownInSummary; ++dim) shown[dim] = 1;
  return shown;
}

/// A view of just the elements that are shown, in row-major order.
inline Tensor shown_elements(const Tensor& tensor, IntSpan shown) {
  Dims shape;
  Dims strides;
  for (int dim = 0; dim < tensor.ndim(); ++dim) {
    if (shown[dim] == 1) continue;
    const bool has_gap = shown[dim] < tensor.size(dim);
    if (has_gap) {
      shape.push_back(2);
      strides.push_back((tensor.size(dim) - kEdgeItems) * tensor.stride(dim));
    }
    shape.push_back(has_gap ? kEdgeItems : shown[dim]);
    strides.push_back(tensor.stride(dim));
  }
  return tensor.as_strided(shape, strides);
}

/// All in one notation: whole, fixed, or scientific where fixed would hide digits or sprawl.
inline Cells real_cells(const std::vector<double>& values) {
  double least = std::numeric_limits<double>::infinity();
  double most = 0;
  bool whole = true;
  for (const double value : values) {
    if (value == 0 || !std::isfinite(value)) continue;
    least = std::min(least, std::abs(value));
    most = std::max(most, std::abs(value));
    whole &= value == std::trunc(value);
  }
  const bool scientific = most / least > 1000 || most > 1e8 || least < 1e-4;
  const auto notation = scientific ? std::chars_format::scientific : std::chars_format::fixed;
  const int precision = whole && !scientific ? 0 : kPrecision;

  Cells cells;
  for (const double value : values) {
    std::array<char, 32> digits{};
    std::to_chars(digits.data(), &digits.back(), value, notation, precision);
    cells.emplace_back(std::isnan(value) ? "nan" : digits.data());
    if (precision == 0 && std::isfinite(value)) cells.back() += '.';
  }
  return cells;
}

inline Cells complex_cells(const std::vector<std::complex<double>>& values) {
  std::vector<double> parts(values.size());
  std::ranges::transform(values, parts.begin(), [](auto value) { return value.real(); });
  Cells cells = real_cells(parts);
  std::ranges::transform(values, parts.begin(), [](auto value) { return value.imag(); });
  auto cell = cells.begin();
  for (const std::string& part : real_cells(parts)) *cell++ += to_text(part.starts_with('-') ? "" : "+", part, "j");
  return cells;
}

inline Cells cells_of(const Tensor& elements) {
  const Category kind = category(elements.dtype());
  if (kind == Category::floating) return real_cells(to_vector<double>(elements));
  if (kind == Category::complex) return complex_cells(to_vector<std::complex<double>>(elements));
  Cells cells;
  for (const std::int64_t value : to_vector<std::int64_t>(elements)) {
    if (kind == Category::boolean) {
      cells.emplace_back(value != 0 ? "True" : "False");
    } else {
      cells.push_back(elements.dtype() == DType::uint64 ? to_text(static_cast<std::uint64_t>(value)) : to_text(value));
    }
  }
  return cells;
}

/// Sets the elements of a non-empty tensor in nested brackets, with their columns aligned.
class Grid {
 public:
  /// The outermost bracket is `indent` characters into its line.
  Grid(const Tensor& tensor, std::size_t indent)
      : indent_(indent),
        shape_(tensor.shape()),
        shown_(shown_shape(tensor)),
        cells_(cells_of(shown_elements(tensor, shown_))) {
    for (const std::string& cell : cells_) width_ = std::max(width_, cell.size());
  }

  void append_to(std::string& text, int dim = 0) {
    if (dim == shape_.rank()) {
      const std::string& cell = cells_[next_cell_++];
      text.append(width_ - cell.size(), ' ').append(cell);
      return;
    }
    const bool has_gap = shown_[dim] < shape_[dim];
    const std::int64_t gap = has_gap ? std::min(shown_[dim], kEdgeItems) : -1;
    text += '[';
    for (std::int64_t item = 0; item < shown_[dim] + (has_gap ? 1 : 0); ++item) {
      if (item > 0) text += separator(dim, item);
      if (item == gap) {
        text += dim == shape_.rank() - 1 ? " ..." : "...";
      } else {
        append_to(text, dim + 1);
      }
    }
    text += ']';
  }

 private:
  std::string separator(int dim, std::size_t item) const {
    const std::size_t indent = indent_ + dim;
    const int inner_dims = shape_.rank() - 1 - dim;
    const std::size_t per_line = std::max<std::size_t>((kLineWidth - std::min(indent, kLineWidth)) / (width_ + 2), 1);
    if (inner_dims == 0 && item % per_line != 0) return ", ";
    return to_text(",", std::string(std::max(inner_dims, 1), '\n'), std::string(indent + 1, ' '));
  }

  std::size_t indent_;
  Dims shape_;
  Dims shown_;
  Cells cells_;
  std::size_t width_ = 0;
  std::size_t next_cell_ = 0;
};

inline void append_elements(std::string& text, const Tensor& tensor) {
  if (is_unknown(tensor)) {
    text += "...";
  } else if (tensor.numel() == 0) {
    text += "[]";
  } else {
    Grid(tensor, text.size() - (text.rfind('\n') + 1)).append_to(text);
  }
}

/// Each part on lines of its own.
inline void append_parts(std::string& text, const Tensor& sparse) {
  const std::string next_line = ",\n" + std::string(kOpening.size(), ' ');
  if (sparse.layout() == TensorLayout::csr) {
    append_elements(text += "crow_indices=", sparse.crow_indices());
    append_elements(text += next_line + "col_indices=", sparse.col_indices());
  } else {
    append_elements(text += "indices=", sparse.indices());
  }
  append_elements(text += next_line + "values=", sparse.values());
}

/// What a reader cannot tell from the elements.
inline Cells notes_on(const Tensor& tensor) {
  constexpr DTypeSet kEvident = DType::boolean | DType::int64 | DType::float32 | DType::complex64;
  const bool has_elements = (tensor.is_sparse() ? tensor.nnz() : tensor.numel()) > 0 && !is_unknown(tensor);
  const bool shows_shape = has_elements ? IntSpan(shown_shape(tensor)) == tensor.shape() : tensor.shape() == IntSpan{0};
  Cells notes;
  if (!tensor.device().is_cpu()) notes.push_back(to_text("device='", tensor.device(), "'"));
  if (!shows_shape || is_unknown(tensor) || tensor.is_sparse()) {
    const std::string list = to_text(tensor.shape());
    notes.push_back(to_text("size=(", list.substr(1, list.size() - 2), tensor.ndim() == 1 ? ",)" : ")"));
  }
  const bool is_captured = is_unknown(tensor) && !tensor.device().is_meta();
  if (is_captured || !(has_elements ? kEvident : DType::float32).contains(tensor.dtype())) {
    notes.push_back(to_text("dtype=", tensor.dtype()));
  }
  if (tensor.is_sparse())
    notes.insert(notes.end(), {to_text("nnz=", tensor.nnz()), to_text("layout=", tensor.layout())});
  return notes;
}

}  // namespace detail::print

/// Such as `tensor([1., 2.], dtype=float64)`. Of more than 1,000 elements it reads and shows only those at the edges.
inline std::string to_string(const Tensor& tensor) {
  namespace print = detail::print;
  if (!tensor.defined()) return "None";
  std::string text(print::kOpening);
  tensor.is_sparse() ? print::append_parts(text, tensor) : print::append_elements(text, tensor);
  for (const std::string& note : print::notes_on(tensor)) {
    const std::size_t column = text.size() - (text.rfind('\n') + 1);
    const bool fits = column + note.size() + 4 <= print::kLineWidth;
    text += to_text(fits ? ", " : ",\n" + std::string(print::kOpening.size(), ' '), note);
  }
  return text + ')';
}

inline std::ostream& operator<<(std::ostream& stream, const Tensor& tensor) { return stream << to_string(tensor); }

}  // namespace opdock
