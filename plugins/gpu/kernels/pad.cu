// `pad`.
#include <opdock/families/padding.hpp>
#include <opdock/gpu/kernel.hpp>

#include "remap.hpp"

namespace opdock::gpu {
namespace {

void pad_axes(Queue& queue, const args::pad& args, const Tensor& result) {
  const auto map_of = [&](const MappedAxis& axis) { return padded_axis(args, axis.dim); };
  remap<OPDOCK_MAX_RANK>(queue, args.input, result, padded_dims(args), map_of, fill_pattern(args).data());
}

}  // namespace
}  // namespace opdock::gpu

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  gpu::add_kernel<gpu::pad_axes>(registrar, dtypes::all, kAnyStrides);
}
