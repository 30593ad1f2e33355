// The windows of `unfold` and `fold`, from their checked arguments.
#pragma once

#include <cstdint>
#include <opdock/families/window.hpp>
#include <opdock/tensor.hpp>

namespace opdock {

template <class Args>
WindowOptions patch_options(const Args& args) {
  WindowOptions options;
  options.kernel = args.kernel_size;
  options.stride = args.stride;
  options.padding = args.padding;
  options.dilation = args.dilation;
  return options;
}

/// Padding that is wider than the image is best not held in memory, as it could be far larger than the columns.
inline bool has_wide_padding(const Window& window) {
  return window[0].before > window[0].size || window[1].before > window[1].size;
}

/// `Args` is `args::unfold`.
template <class Args>
Window patches_of_image(const Args& args) {
  const IntSpan shape = args.input.shape();
  if (shape.rank() != 3 && shape.rank() != 4) {
    fail<ValueError>("'input' needs 3 dimensions, or 4 with a batch, got the shape ", shape);
  }
  if (count_elements(shape.last(2)) == 0) fail<ValueError>("'input' has no cells in its last 2 dimensions: ", shape);
  return Window::over(shape.last(2), patch_options(args));
}

/// `Args` is `args::fold`.
template <class Args>
Window patches_of_columns(const Args& args) {
  const IntSpan shape = args.input.shape();
  const IntSpan sizes = args.output_size;
  if (shape.rank() != 2 && shape.rank() != 3) {
    fail<ValueError>("'input' needs 2 dimensions, or 3 with a batch, got the shape ", shape);
  }
  if (sizes.rank() != 2 || sizes[0] < 1 || sizes[1] < 1) {
    fail<ValueError>("'output_size' needs two sizes of at least 1, got ", sizes);
  }
  const Window window = Window::over(sizes, patch_options(args));
  const std::int64_t taps = count_elements({window[0].kernel, window[1].kernel});
  const std::int64_t windows = count_elements({window[0].count, window[1].count});
  if (args.input.size(-2) % taps != 0) {
    fail<ValueError>("the rows of 'input' must be a multiple of the ", taps, " cells of 'kernel_size', got ", shape);
  }
  if (args.input.size(-1) != windows) {
    fail<ValueError>("'input' needs a column for each of the ", windows, " windows, got the shape ", shape);
  }
  return window;
}

}  // namespace opdock
