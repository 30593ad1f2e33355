// The arithmetic of reductions, for one instruction set. Half types accumulate in float32 and are rounded once.
#include <opdock/formula/vec_memory.hpp>
#include <opdock/plugin.hpp>

#include "reductions.hpp"

namespace opdock::mpi {
namespace {

using Reduce = args::all_reduce::Reduce;
using Parts = std::span<const std::byte* const>;

template <Reduce How, class V>
V combine(V a, V b) {
  if constexpr (How == Reduce::product) return a * b;
  if constexpr (How == Reduce::min) return minimum(a, b);
  if constexpr (How == Reduce::max) return maximum(a, b);
  return a + b;
}

template <class T, Reduce How>
[[gnu::flatten]] void fold_reals(Parts parts, std::byte* result, std::int64_t bytes) {
  using V = formula::VecFor<T>;
  const auto fold_at = [&](std::int64_t index, auto... lanes) {
    const auto read = [&](const std::byte* part) {
      return formula::load(reinterpret_cast<const T*>(part) + index, lanes...);
    };
    V total = read(parts.front());
    for (const std::byte* part : parts.subspan(1)) total = combine<How>(total, read(part));
    if constexpr (How == Reduce::mean) total = total / V(parts.size());
    formula::store(reinterpret_cast<T*>(result) + index, total, lanes...);
  };
  const std::int64_t count = bytes / std::int64_t{sizeof(T)};
  std::int64_t index = 0;
  for (; index + V::kLanes <= count; index += V::kLanes) fold_at(index);
  if (index < count) fold_at(index, count - index);
}

template <class T>
void multiply_complex(Parts parts, std::byte* result, std::int64_t bytes) {
  for (std::int64_t offset = 0; offset < bytes; offset += sizeof(T)) {
    T total = *reinterpret_cast<const T*>(parts.front() + offset);
    for (const std::byte* part : parts.subspan(1)) total *= *reinterpret_cast<const T*>(part + offset);
    *reinterpret_cast<T*>(result + offset) = total;
  }
}

/// The shape rule has refused what has no meaning.
template <class T>
Fold fold_for(Reduce how) {
  if constexpr (ComplexNumber<T>) {
    return how == Reduce::product ? multiply_complex<T> : fold_for<typename T::value_type>(how);
  } else {
    if constexpr (category(dtype_of<T>) == Category::floating) {
      if (how == Reduce::mean) return fold_reals<T, Reduce::mean>;
    }
    switch (how) {
      case Reduce::product: return fold_reals<T, Reduce::product>;
      case Reduce::min: return fold_reals<T, Reduce::min>;
      case Reduce::max: return fold_reals<T, Reduce::max>;
      default: return fold_reals<T, Reduce::sum>;
    }
  }
}

template <class T>
void all_reduce_of(const args::all_reduce& args) {
  reduce_for_all(args, fold_for<T>(args.reduce));
}

template <class T>
void reduce_scatter_of(const args::reduce_scatter& args) {
  reduce_and_scatter(args, fold_for<T>(static_cast<Reduce>(args.reduce)));
}

}  // namespace
}  // namespace opdock::mpi

OPDOCK_REGISTER(registrar) {
  opdock::for_each_dtype<opdock::dtypes::all>([&]<class T>() {
    registrar.add_kernel<opdock::mpi::all_reduce_of<T>>(opdock::dtype_of<T>);
    registrar.add_kernel<opdock::mpi::reduce_scatter_of<T>>(opdock::dtype_of<T>);
  });
}
