// `copy_`: moves and fills by element size, and conversions.
#include <cstdint>
#include <opdock/args/copies.hpp>
#include <opdock/gpu/kernel.hpp>
#include <opdock/gpu/sweep.hpp>
#include <type_traits>
#include <utility>

#include "transpose.hpp"

namespace opdock::gpu {
namespace {

struct Members {
  Sweep<1> plan;
};

template <class To, class From>
struct Convert {
  Members members;

  OPDOCK_GPU void operator()(Thread thread) const {
    sweep<To, From>(members.plan, thread, std::index_sequence<0>(), [](Wide<From> value) { return value; });
  }
};

/// For more dimensions than a sweep takes.
template <class T>
struct MoveEach {
  const T* source;
  T* target;
  std::int64_t count;
  Offsets<2> offsets;

  OPDOCK_GPU void operator()(Thread thread) const {
    if (thread.global >= count) return;
    const std::array<std::int64_t, 2> at = offsets.at(thread.global);
    target[at[1]] = source[at[0]];
  }
};

template <class To, class From>
void convert_all(const Queue& queue, const Tensor& target, const Tensor& source, bool may_copy) {
  Members members;
  launch_sweep(queue, entry_of<Convert<To, From>>(), kSweepPack<To, From>, members, Operands<1>{&source}, target,
               may_copy);
}

template <class T>
void move_all(const Queue& queue, const Tensor& target, const Tensor& source) {
  const Layout<2> layout = layout_of(Operands<1>{&source}, target);
  if (const int dim = detail::transposed_dim(layout, 0); dim >= 0) {
    transpose(queue, layout, dim, data<T>(source), data<T>(target));
  } else if (layout.rank() <= kSweepRank) {
    convert_all<T, T>(queue, target, source, false);
  } else {
    Tensor from = source;
    if (source.device().is_cpu()) {
      from = queue.scratch({}, source.dtype());
      convert_all<T, T>(queue, from, source, false);
    }
    queue.launch_threads(target.numel(),
                         MoveEach<T>{data<T>(from), data<T>(target), target.numel(), Offsets<2>(layout)});
  }
}

/// Pairs that differ only in a sign that does not matter share their kernel.
template <class To, class From>
void convert_pair(const Queue& queue, const Tensor& target, const Tensor& source) {
  constexpr bool kFromInteger = std::is_integral_v<From>;
  if constexpr ((kFromInteger || std::is_same_v<From, Bool>) && std::is_integral_v<To> && std::is_signed_v<To>) {
    convert_pair<std::make_unsigned_t<To>, From>(queue, target, source);
  } else if constexpr (kFromInteger && std::is_signed_v<From> &&
                       (std::is_same_v<To, Bool> || (std::is_integral_v<To> && sizeof(To) <= sizeof(From)))) {
    convert_pair<To, std::make_unsigned_t<From>>(queue, target, source);
  } else if constexpr (std::is_same_v<To, From>) {
    move_all<Bits<sizeof(To)>>(queue, target, source);
  } else {
    convert_all<To, From>(queue, target, source, true);
  }
}

void copy(Queue& queue, const args::copy_& args) {
  const Tensor& target = args.input;
  const Tensor& source = args.src.tensor();
  if (target.dtype() == DType::complex64 && source.dtype() == DType::complex64 &&
      !(is_aligned(target.raw_data(), 8) && is_aligned(source.raw_data(), 8))) {
    move_all<Complex<float>>(queue, target, source);
    return;
  }
  visit_stored(target.dtype(), [&]<class To>() {
    visit_stored(source.dtype(), [&]<class From>() { convert_pair<To, From>(queue, target, source); });
  });
}

}  // namespace
}  // namespace opdock::gpu

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  gpu::add_kernel<gpu::copy>(registrar, dtypes::all, kAnyStrides | OPDOCK_TAKES_HOST_SCALARS);
}
