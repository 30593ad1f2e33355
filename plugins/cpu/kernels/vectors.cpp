// `cross`, `vecdot` and `outer`.
#include <cstdint>
#include <opdock/ops/binary.hpp>
#include <opdock/plugin.hpp>

#include "vectors/cross.hpp"
#include "vectors/vecdot.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

template <class T>
void scale_row(const T* factor, const T* row, std::int64_t count, T* to) {
  if constexpr (ComplexNumber<T>) {
    using V = gemm::Register<T>;
    const V factors = hn::OddEven(V(factor->imag()).raw, V(factor->real()).raw);
    for_each_register<T>(count, [&](std::int64_t at, auto... part) OPDOCK_INLINED {
      store_elements(to + at, gemm::complex_product(load_elements(row + at, part...), factors), part...);
    });
  } else {
    const Vec<Computed<T>> factors = hn::BroadcastLane<0>(load(factor, 1).raw);
    const auto product_at = [&](std::int64_t at, auto... part)
                                OPDOCK_INLINED { return factors * load(row + at, part...); };
    const std::int64_t last = count - Vec<Computed<T>>::kLanes;
    if (last < 0) return store(to, product_at(0, count), count);
    for (std::int64_t at = 0; at < last; at += Vec<Computed<T>>::kLanes) store(to + at, product_at(at));
    store(to + last, product_at(last));
  }
}

/// `mul` would write each element of `input` out as a row before using it.
void outer_product(const args::outer& args, const Tensor& result) {
  constexpr DTypeSet kByRows = args::outer::kDTypes.without(DType::boolean);
  const std::int64_t columns = args.vec2.numel();
  const std::int64_t row_bytes = columns * size_of(result.dtype());
  if (!kByRows.contains(result.dtype()) || columns < 16 || args.input.numel() < 8 ||
      hints_for(args.input.numel() * row_bytes) != 0) {
    mul_out(result, as_column(args.input), args.vec2);
    return;
  }
  visit_dtype<kByRows>(result.dtype(), [&]<class T>() {
    parallel_for(args.input.numel(), grain_for(2 * row_bytes), [&](std::int64_t begin, std::int64_t end) {
      const T* const factors = args.input.data<T>();
      const T* const others = args.vec2.data<T>();
      T* const rows = result.data<T>();
      for (std::int64_t row = begin; row < end; ++row) scale_row(factors + row, others, columns, rows + row * columns);
    });
  });
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  const KernelOptions options{.takes = kAnyStrides};
  registrar.add_kernel<cpu::cross_products>(args::cross::kDTypes, options);
  registrar.add_kernel<cpu::outer_product>(args::outer::kDTypes);
  registrar.add_kernel<cpu::dot_products>(args::vecdot::kDTypes, options);
}
