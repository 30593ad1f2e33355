// The one walk behind every scan: any dimension and strides, in cache-sized tiles, on any number of threads.
#pragma once

#include <opdock/plugin.h>

#include <cstdint>
#include <opdock/tensor.hpp>

namespace opdock::cpu {

/// A scan's lines are cut only at multiples of this many steps along rows, or of kBandRows across columns.
inline constexpr std::int64_t kRunElements = 128;
inline constexpr std::int64_t kBandRows = 8;

/// What the steps so far hand on to the next: two arrays with an element for each line, and room for whole vectors.
struct Carries {
  void* values;
  void* extras;
};

/// Rows of adjacent elements. The results never overlap the input.
struct ScanTile {
  OpdockTile input;
  OpdockTile values;     ///< with no data if only the carries are wanted
  OpdockTile positions;  ///< only for a Scanner that has them
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t period;    ///< across columns, the lines start anew after this many rows
  std::int64_t position;  ///< of the first step
  bool resumes;           ///< The lines go on from their carries.
  bool continues;         ///< Their carries are wanted afterwards.
  bool is_packed;         ///< No tile has gaps, so a vector may run on into rows that are still to be written.
  Carries carries;
};

/// One scan of one dtype.
struct Scanner {
  DType element;             ///< of a tile; tensors of other dtypes are converted on the way
  DType position;            ///< of the positions that it writes, if any
  std::int64_t carry_bytes;  ///< of an element of either array of Carries
  std::int64_t cost;         ///< time per byte, where a sum takes 1
  /// Scans each row.
  void (*along)(const ScanTile& tile);
  /// Scans each column.
  void (*across)(const ScanTile& tile);
  /// Appends steps that were scanned by themselves. If it is null, no line is shared among threads.
  void (*merge)(Carries carries, Carries later, std::int64_t lines);
  OpdockTileCopyFn copy;
};

/// `values` and `positions` are contiguous and not empty, or else `values` is `input`, with any strides. How elements
/// are combined depends on the shape and strides, and never on the threads.
void scan(const Scanner& scanner, const Tensor& input, std::int64_t dim, const Tensor& values,
          const Tensor& positions = {});

}  // namespace opdock::cpu
