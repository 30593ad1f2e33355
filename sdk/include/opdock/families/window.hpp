// The geometry of a window that slides over the last dimensions of a tensor, as in convolutions, pools and `unfold`.
#pragma once

#include <array>
#include <cstdint>
#include <opdock/dims.hpp>
#include <opdock/error.hpp>
#include <string_view>

namespace opdock {

inline constexpr int kMaxWindowRank = 3;

/// The integers from `begin` up to `end`, which is never below it.
struct WindowRange {
  std::int64_t begin, end;

  constexpr std::int64_t size() const { return end - begin; }
};

/// One dimension. A tap is one of a window's `kernel` cells. GPU code may call these functions too.
struct WindowAxis {
  std::int64_t size = 1;   ///< the cells that it slides over, without padding
  std::int64_t count = 1;  ///< the windows
  std::int64_t kernel = 1, stride = 1, dilation = 1;
  std::int64_t before = 0, after = 0;  ///< padding; `output_padding` can make `after` negative

  constexpr std::int64_t span() const { return ((kernel - 1) * dilation) + 1; }

  /// The cell under a tap, which is padding unless it lies in [0, size).
  constexpr std::int64_t cell(std::int64_t window, std::int64_t tap = 0) const {
    return (window * stride) - before + (tap * dilation);
  }

  /// The taps of one window that are not on padding.
  constexpr WindowRange taps_inside(std::int64_t window) const { return inside(cell(window), dilation, kernel); }

  /// The windows in which one tap is not on padding.
  constexpr WindowRange windows_inside(std::int64_t tap) const { return inside(cell(0, tap), stride, count); }

 private:
  constexpr WindowRange inside(std::int64_t first, std::int64_t step, std::int64_t limit) const {
    const auto steps_to = [=](std::int64_t goal) {
      if (goal <= first) return std::int64_t{0};
      const std::int64_t steps = step == 1 ? goal - first : ((goal - first - 1) / step) + 1;
      return steps < limit ? steps : limit;
    };
    return {steps_to(0), steps_to(size)};
  }
};

/// An op's arguments. Each list holds one number per dimension, or one for all, and is its default if left out.
struct WindowOptions {
  IntSpan kernel;
  IntSpan stride = kOne;
  IntSpan padding = kZero;  ///< on both sides
  IntSpan dilation = kOne;
  bool same = false;       ///< pads for ceil(size / stride) windows instead, with the odd cell at the end
  bool ceil_mode = false;  ///< counts a last window that passes the padding, unless it starts past the cells
  std::string_view kernel_name = "kernel_size";  ///< for errors

  static constexpr std::array<std::int64_t, 1> kZero{0}, kOne{1};
};

/// Always three axes, so that one loop serves every rank: the last `rank` are the op's, and the others have one cell.
/// No position within a window, or within the padding, overflows.
struct Window {
  WindowAxis axes[kMaxWindowRank];
  int rank = 0;

  /// Over cells of the shape `sizes`.
  static Window over(IntSpan sizes, const WindowOptions& options) {
    Window window(sizes.rank(), options);
    for (int dim = 0; dim < window.rank; ++dim) {
      WindowAxis& axis = window[dim];
      axis.size = sizes[dim];
      if (options.same && axis.size > 0) pad_evenly(axis, axis.span() - ((axis.size - 1) % axis.stride) - 1);
      const std::int64_t padded = add(add(axis.size, axis.before), axis.after);
      const std::int64_t room = add(padded - axis.span(), options.ceil_mode ? axis.stride - 1 : 0);
      axis.count = room < 0 ? 0 : (room / axis.stride) + 1;
      if (options.ceil_mode && axis.count > 0 && axis.cell(axis.count - 1) >= axis.size) --axis.count;
      if (axis.count == 0) {
        fail<ValueError>("'", options.kernel_name, "' spans ", axis.span(), " cells, but the sizes ", sizes,
                         " have only ", padded, " in dimension ", dim, ", padding included");
      }
      add(padded, axis.span());
    }
    return window;
  }

  /// The one that has `counts` windows, for a transposed convolution. With `same`, each size is count * stride.
  static Window giving(IntSpan counts, const WindowOptions& options, IntSpan output_padding = WindowOptions::kZero) {
    Window window(counts.rank(), options);
    for (int dim = 0; dim < window.rank; ++dim) {
      WindowAxis& axis = window[dim];
      axis.count = counts[dim];
      const std::int64_t extra = window.entry("output_padding", output_padding, dim, 0);
      if (extra >= axis.stride && extra >= axis.dilation) {
        fail<ValueError>("'output_padding' must be less than 'stride' or 'dilation', got ", output_padding);
      }
      if (options.same && extra != 0) fail<ValueError>("'output_padding' must be 0 with the padding 'same'");
      if (options.same) pad_evenly(axis, axis.span() - axis.stride);
      axis.after = options.same ? axis.span() - axis.stride - axis.before : axis.after - extra;
      const std::int64_t padded = add(multiply(axis.count - 1, axis.stride), axis.span());
      axis.size = add(add(padded, -axis.before), -axis.after);
      if (axis.size < 1) fail<ValueError>("'padding' leaves no cell of the ", padded + extra, " in dimension ", dim);
      add(add(axis.size, axis.before), axis.span());
    }
    return window;
  }

  /// By the op's own dimensions, from 0 to `rank`.
  constexpr WindowAxis& operator[](int dim) { return axes[kMaxWindowRank - rank + dim]; }
  constexpr const WindowAxis& operator[](int dim) const { return axes[kMaxWindowRank - rank + dim]; }

  /// One field of each of the op's dimensions: `window.list(&WindowAxis::count)`.
  Dims list(std::int64_t WindowAxis::* field) const {
    Dims values;
    for (int dim = 0; dim < rank; ++dim) values.push_back((*this)[dim].*field);
    return values;
  }

  /// Its product, which the caller knows to fit.
  constexpr std::int64_t total(std::int64_t WindowAxis::* field) const {
    return axes[0].*field * axes[1].*field * axes[2].*field;
  }

  Window() = default;

 private:
  Window(int dimensions, const WindowOptions& options) : rank(dimensions) {
    if (rank < 1 || rank > kMaxWindowRank) fail<ValueError>("a window has 1 to 3 dimensions, got ", rank);
    for (int dim = 0; dim < rank; ++dim) {
      WindowAxis& axis = (*this)[dim];
      axis.kernel = entry(options.kernel_name, options.kernel, dim, 1);
      axis.stride = entry("stride", options.stride, dim, 1);
      axis.dilation = entry("dilation", options.dilation, dim, 1);
      axis.before = axis.after = entry("padding", options.padding, dim, 0);
      if (options.same && axis.before != 0) fail<ValueError>("'padding' must be 0 with 'same', got ", options.padding);
      add(multiply(axis.kernel - 1, axis.dilation), 1);
    }
  }

  std::int64_t entry(std::string_view name, IntSpan list, int dim, std::int64_t least) const {
    if (list.rank() != 1 && list.rank() != rank) {
      fail<ValueError>("'", name, "' needs one number, or one for each of ", rank, " dimensions, got ", list);
    }
    const std::int64_t value = list[list.rank() == 1 ? 0 : dim];
    if (value < least) fail<ValueError>("'", name, "' must be at least ", least, " in each dimension, got ", list);
    return value;
  }

  static void pad_evenly(WindowAxis& axis, std::int64_t cells) {
    axis.before = cells > 0 ? cells / 2 : 0;
    axis.after = cells > 0 ? cells - axis.before : 0;
  }

  [[noreturn]] static void refuse_overflow() {
    fail<ValueError>("the window's size, 'stride', 'padding' and 'dilation' reach past 2^63 cells");
  }
  static std::int64_t add(std::int64_t first, std::int64_t second) {
    if (__builtin_add_overflow(first, second, &first)) refuse_overflow();
    return first;
  }
  static std::int64_t multiply(std::int64_t first, std::int64_t second) {
    if (__builtin_mul_overflow(first, second, &first)) refuse_overflow();
    return first;
  }
};

/// A tensor's strides along `Window::axes`, for a window of `rank` over its last dimensions.
inline std::array<std::int64_t, kMaxWindowRank> window_strides(IntSpan strides, int rank) {
  std::array<std::int64_t, kMaxWindowRank> along{};
  for (int back = 1; back <= rank; ++back) along[kMaxWindowRank - back] = strides[strides.size() - back];
  return along;
}

/// For the overload of an op whose `padding` is `Choice[valid|same]`.
template <class Args>
constexpr bool pads_to_same(const Args& args) {
  if constexpr (requires { Args::Padding::same; }) {
    return args.padding == Args::Padding::same;
  } else {
    return false;
  }
}

/// The numbers of `padding` in either overload.
template <class Args>
IntSpan padding_numbers(const Args& args) {
  if constexpr (requires { Args::Padding::same; }) {
    return WindowOptions::kZero;
  } else {
    return args.padding;
  }
}

}  // namespace opdock
