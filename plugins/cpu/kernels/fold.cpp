// `fold`. A band of one image's rows stays in the first-level cache while each tap's rows are added to it.
#include <algorithm>
#include <array>
#include <complex>
#include <cstdint>
#include <opdock/args/patches.hpp>
#include <opdock/families/patches.hpp>
#include <opdock/plugin.hpp>
#include <type_traits>

#include "copy/copy.hpp"
#include "order/buffer.hpp"
#include "simd.hpp"
#include "work.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

constexpr std::int64_t kBandElements = 4 << 10;

/// Adds `count` elements to every `stride`th total, and zeros to up to two vectors after those.
template <class Stored, class T = Computed<Stored>>
OPDOCK_LANEWISE void add_row(T* totals, std::int64_t stride, const Stored* row, std::int64_t count) {
  constexpr std::int64_t kLanes = Vec<T>::kLanes;
  const auto add = [](T* to, Vec<T> terms) OPDOCK_INLINED { store(to, load(to) + terms); };
  for_each_vector<T>(count, [&](std::int64_t index, auto... left) OPDOCK_INLINED {
    const Vec<T> terms = load(row + index, left...);
    if (stride == 1) {
      add(totals + index, terms);
    } else if (stride == 2) {
      add(totals + 2 * index, hn::InterleaveWholeLower(TagOf<T>(), terms.raw, Vec<T>(0).raw));
      add(totals + 2 * index + kLanes, hn::InterleaveWholeUpper(TagOf<T>(), terms.raw, Vec<T>(0).raw));
    } else {
      std::array<T, kLanes> lanes;
      store(lanes.data(), terms);
      for (std::int64_t lane = 0; lane < std::min({kLanes, left...}); ++lane)
        totals[(index + lane) * stride] += lanes[lane];
    }
  });
}

template <class T>
OPDOCK_LANEWISE void add_row(std::complex<T>* totals, std::int64_t stride, const std::complex<T>* row,
                             std::int64_t count) {
  if (stride == 1) return add_row(reinterpret_cast<T*>(totals), 1, reinterpret_cast<const T*>(row), 2 * count);
  for (std::int64_t index = 0; index < count; ++index) totals[index * stride] += row[index];
}

template <class Stored>
void fold(const args::fold& args, const Tensor& result) {
  using T = std::conditional_t<ComplexNumber<Stored>, Stored, Computed<Stored>>;
  const Window window = patches_of_columns(args);
  const WindowAxis down = window[0];
  const WindowAxis across = window[1];
  const std::int64_t pitch = across.size + 2 * kVectorBytes / std::int64_t{sizeof(T)};
  const std::int64_t height = std::clamp<std::int64_t>(kBandElements / pitch, 1, down.size);
  const std::int64_t bands = divide_up(down.size, height);
  const std::int64_t tasks = result.numel() / (down.size * across.size) * bands;
  const std::int64_t tap_elements = down.count * across.count;
  const std::int64_t task_bytes = 16 * (args.input.numel() + result.numel()) / tasks;

  parallel_for(tasks, grain_for(task_bytes), [&](std::int64_t begin, std::int64_t end) {
    const Buffer<T> totals(height * pitch);
    for (std::int64_t task = begin; task < end; ++task) {
      const std::int64_t plane = task / bands;
      const std::int64_t top = task % bands * height;
      WindowAxis band = down;
      band.size = std::min(height, down.size - top);
      band.before += top;
      std::fill_n(totals.data(), band.size * pitch, T{});
      const Stored* const taps = args.input.data<Stored>() + plane * down.kernel * across.kernel * tap_elements;
      for (std::int64_t tap_column = 0; tap_column < across.kernel; ++tap_column) {
        const WindowRange columns = across.windows_inside(tap_column);
        for (std::int64_t tap_row = 0; tap_row < down.kernel && columns.size() > 0; ++tap_row) {
          const WindowRange rows = band.windows_inside(tap_row);
          const Stored* const tap = taps + (tap_row * across.kernel + tap_column) * tap_elements + columns.begin;
          for (std::int64_t row = rows.begin; row < rows.end; ++row) {
            add_row(totals.data() + band.cell(row, tap_row) * pitch + across.cell(columns.begin, tap_column),
                    across.stride, tap + row * across.count, columns.size());
          }
        }
      }
      OpdockTile from = run_at(totals.data());
      OpdockTile to = run_at(result, (plane * down.size + top) * across.size);
      from.row_stride = pitch;
      to.row_stride = across.size;
      copy_tile(&from, &to, band.size, across.size, 0);
    }
  });
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  for_each_dtype<args::fold::kDTypes>([&]<class T>() { registrar.add_kernel<cpu::fold<T>>(dtype_of<T>); });
}
