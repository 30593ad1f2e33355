// The windows of every pool: plain, adaptive and fractional. Shape rules, decompositions and kernels all read them
// here.
#pragma once

#include <algorithm>
#include <cstdint>
#include <opdock/families/window.hpp>
#include <opdock/value.hpp>

namespace opdock {

/// What a pool makes of a window. Of equal cells the first counts, and of several NaNs the last.
enum class PoolResult : std::uint8_t { largest, largest_and_index, average };

/// The index of a window that has all its taps on padding.
inline constexpr std::int64_t kNoCell = -1;

enum class Placement : std::uint8_t {
  regular,    ///< as WindowAxis says
  adaptive,   ///< windows share the cells out evenly, and none has more than `kernel`
  fractional  ///< windows of `kernel` cells, at steps that each plane's sample decides
};

/// One window along one axis, without its padding: `count` cells, `dilation` apart. Only dilation can leave none.
struct PoolCells {
  std::int64_t first, count;
  std::int64_t weight;  ///< the product of the axes' weights divides an average
};

/// GPU code may call these functions too.
struct PoolAxis : WindowAxis {
  Placement placement = Placement::regular;
  bool counts_padding = false;
  std::int64_t fixed_weight = 0;  ///< 0 where the weight is a count of cells

  /// `sample` is for a fractional pool, and its type is that in which the pool computes.
  template <class Real = float>
  constexpr PoolCells cells(std::int64_t window, Real sample = 0) const {
    if (placement == Placement::fractional) return {fractional_start(window, sample), kernel, kernel};
    if (placement == Placement::adaptive) {
      const std::int64_t first = window * size / count;
      const std::int64_t length = divide_up((window + 1) * size, count) - first;
      return {first, length, length};
    }
    const WindowRange taps = taps_inside(window);
    const std::int64_t room = size + after - cell(window);
    const std::int64_t padded = room < kernel ? room : kernel;
    const std::int64_t counted = counts_padding ? padded : taps.size();
    return {cell(window, taps.begin), taps.size(), fixed_weight != 0 ? fixed_weight : counted};
  }

  /// The mean step between fractional windows.
  template <class Real>
  constexpr Real fractional_step() const {
    return count > 1 ? static_cast<Real>(size - kernel) / static_cast<Real>(count - 1) : 0;
  }

  /// A sample is held to [0, 1], and NaN counts as 0.
  template <class Real>
  constexpr std::int64_t fractional_start(std::int64_t window, Real sample) const {
    const Real positive = sample > 0 ? sample : 0;
    const Real shift = positive < 1 ? positive : 1;
    const Real step = fractional_step<Real>();
    const std::int64_t start =
        static_cast<std::int64_t>((static_cast<Real>(window) + shift) * step) - static_cast<std::int64_t>(shift * step);
    return window + 1 < count && start < size - kernel ? start : size - kernel;
  }

  /// The most cells of one window that are not padding.
  constexpr std::int64_t widest() const { return kernel < size ? kernel : size; }
};

/// Always three axes, as in Window. A plane is the cells that share their position in the input's other dimensions.
struct Pooling {
  PoolAxis axes[kMaxWindowRank];
  int rank = 0;

  /// Checks the arguments of any general pool.
  template <class Args>
  static Pooling of(const Args& args) {
    if constexpr (requires { args.random_samples; }) {
      return fractional(args.input, args.kernel_size, args.output_size);
    } else if constexpr (requires { args.output_size; }) {
      return adaptive(args.input, args.output_size);
    } else if constexpr (requires { args.dilation; }) {
      return sliding(args, args.dilation);
    } else {
      return sliding(args, WindowOptions::kOne).averaging(args.count_include_pad, args.divisor_override);
    }
  }

  /// By the op's own dimensions, from 0 to `rank`.
  constexpr PoolAxis& operator[](int dim) { return axes[kMaxWindowRank - rank + dim]; }
  constexpr const PoolAxis& operator[](int dim) const { return axes[kMaxWindowRank - rank + dim]; }

  constexpr std::int64_t total(std::int64_t WindowAxis::* field) const {
    return axes[0].*field * axes[1].*field * axes[2].*field;
  }
  constexpr std::int64_t widest() const { return axes[0].widest() * axes[1].widest() * axes[2].widest(); }

  /// Whether a window could have all its taps on padding.
  bool may_miss_cells() const {
    return std::ranges::any_of(axes, [](const PoolAxis& axis) { return axis.kernel > 1 && axis.dilation > axis.size; });
  }

  Dims result_shape(const Tensor& input) const {
    Dims shape(input.shape().first(input.ndim() - rank));
    for (int dim = 0; dim < rank; ++dim) shape.push_back((*this)[dim].count);
    return shape;
  }

  Pooling() = default;

 private:
  /// Over as many of the last dimensions as the argument `name` has numbers.
  Pooling(const Tensor& input, std::string_view name, IntSpan list) : rank(list.rank()) {
    if (rank < 1 || rank > kMaxWindowRank) fail<ValueError>("'", name, "' needs 1 to 3 numbers, got ", list);
    if (input.ndim() < rank) fail<ValueError>("'input' needs ", rank, " dimensions or more, got ", input.shape());
    for (int dim = 0; dim < rank; ++dim) (*this)[dim].size = input.shape()[input.ndim() - rank + dim];
    if (total(&WindowAxis::size) == 0) {
      fail<ValueError>("'input' has no cells to pool in its last ", rank, " dimensions: ", input.shape());
    }
  }

  template <class Args>
  static Pooling sliding(const Args& args, IntSpan dilation) {
    WindowOptions options;
    options.kernel = args.kernel_size;
    options.stride = args.stride && !args.stride->empty() ? IntSpan(*args.stride) : options.kernel;
    options.padding = args.padding;
    options.dilation = dilation;
    options.same = args.same;
    options.ceil_mode = args.ceil_mode;
    return regular(args.input, options);
  }

  static Pooling regular(const Tensor& input, const WindowOptions& options) {
    Pooling pooling(input, "kernel_size", options.kernel);
    const Window window = Window::over(input.shape().last(pooling.rank), options);
    count_elements(options.kernel);
    for (int dim = 0; dim < pooling.rank; ++dim) {
      static_cast<WindowAxis&>(pooling[dim]) = window[dim];
      if (!options.same && window[dim].before > options.kernel[dim] / 2) {
        fail<ValueError>("'padding' must be at most half of 'kernel_size' ", options.kernel, ", got ", options.padding);
      }
    }
    return pooling;
  }

  Pooling& averaging(bool counts_padding, const Optional<std::int64_t>& divisor) {
    if (divisor && *divisor == 0) fail<ValueError>("'divisor_override' must not be 0");
    for (PoolAxis& axis : axes) {
      axis.counts_padding = counts_padding;
      axis.fixed_weight = divisor ? 1 : 0;
    }
    if (divisor) (*this)[0].fixed_weight = *divisor;
    return *this;
  }

  static Pooling adaptive(const Tensor& input, IntSpan counts) {
    Pooling pooling(input, "output_size", counts);
    for (int dim = 0; dim < pooling.rank; ++dim) {
      PoolAxis& axis = pooling[dim];
      if (counts[dim] < -1) fail<ValueError>("'output_size' takes sizes, or -1 for the input's own, got ", counts);
      axis.count = counts[dim] == -1 ? axis.size : counts[dim];
      if (axis.count == 0) continue;
      count_elements({axis.size, axis.count, 2});
      const std::int64_t rest = axis.size % axis.count;
      axis.kernel = axis.stride = axis.size / axis.count;
      if (rest == 0) continue;
      axis.placement = Placement::adaptive;
      axis.kernel += axis.count % rest == 0 ? 1 : 2;
    }
    return pooling;
  }

  static Pooling fractional(const Tensor& input, IntSpan kernel, IntSpan counts) {
    Pooling pooling(input, "kernel_size", kernel);
    if (counts.size() != kernel.size()) fail<ValueError>("'output_size' needs ", kernel.size(), " sizes, got ", counts);
    for (int dim = 0; dim < pooling.rank; ++dim) {
      PoolAxis& axis = pooling[dim];
      if (kernel[dim] < 1) fail<ValueError>("'kernel_size' must be at least 1 in each dimension, got ", kernel);
      if (counts[dim] < 1 || counts[dim] - 1 > axis.size - kernel[dim]) {
        fail<ValueError>("'output_size' must be from 1 to the number of places for 'kernel_size' ", kernel,
                         " in the sizes ", IntSpan(input.shape().last(pooling.rank)), ", got ", counts);
      }
      axis.placement = Placement::fractional;
      axis.kernel = kernel[dim];
      axis.count = counts[dim];
    }
    return pooling;
  }
};

/// Undefined unless the pool is fractional.
template <class Args>
Tensor random_samples_of(const Args& args) {
  if constexpr (requires { args.random_samples; }) return args.random_samples;
  return {};
}

}  // namespace opdock
