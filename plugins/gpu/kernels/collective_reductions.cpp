// `all_reduce` and `reduce_scatter`, with the CPU's semantics over the few dtypes and folds that a library has.
#include <opdock/args/collectives.hpp>
#include <opdock/gpu/register.hpp>
#include <opdock/ops/binary.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/indexing.hpp>
#include <opdock/ops/unary.hpp>

#include <limits>

#include "collectives/meeting.hpp"

namespace opdock::gpu {
namespace {

using Reduce = args::all_reduce::Reduce;
using LibraryCall = void (*)(ccl::Link*, const ccl::Reduction&, void*);

ccl::Fold fold_for(Reduce reduce, DType dtype) {
  const bool logical = dtype == DType::boolean;
  if (reduce == Reduce::min || (logical && reduce == Reduce::product)) return ccl::Fold::min;
  if (reduce == Reduce::max || logical) return ccl::Fold::max;
  return reduce == Reduce::product ? ccl::Fold::product : ccl::Fold::sum;
}

/// Its elements in a row, with bools as bytes and complex numbers as their parts.
Tensor as_real_row(const Tensor& tensor) {
  const DType dtype = tensor.dtype() == DType::boolean ? DType::uint8 : real_part(tensor.dtype());
  return tensor.as_strided({tensor.numel() * size_of(tensor.dtype()) / size_of(dtype)}, {1}, 0, dtype);
}

class Reducer {
 public:
  Reducer(const Queue& queue, const Meeting& meeting, LibraryCall call)
      : queue_(queue), meeting_(meeting), call_(call) {}

  /// `output` is `input`, or lies apart from it.
  void reduce(const Tensor& input, const Tensor& output, Reduce reduce) const {
    const bool in_place = input.raw_data() == output.raw_data();
    const Tensor target = as_real_row(output);
    Tensor from = as_real_row(input);
    Tensor to = target;
    // The library would round a half type at every step, and has no 16-bit integers.
    if (!ccl::kFoldedDTypes.contains(from.dtype())) {
      const DType wide = is_half(from.dtype()) ? DType::float32 : DType::int32;
      from = copy_(queue_.scratch(from.shape(), wide), from);
      to = in_place ? from : queue_.scratch(to.shape(), wide);
    }
    const ccl::Fold fold = fold_for(reduce, input.dtype());
    if (category(from.dtype()) == Category::floating && (fold == ccl::Fold::min || fold == ccl::Fold::max)) {
      const Tensor any_nan = queue_.scratch(to.shape(), DType::boolean);
      run(as_real_row(isnan(from)), as_real_row(any_nan), ccl::Fold::max);
      run(from, to, fold);
      masked_fill_(to, any_nan, std::numeric_limits<double>::quiet_NaN());
    } else {
      run(from, to, fold);
    }
    if (reduce == Reduce::mean) div_(to, meeting_.group().size);
    if (to.dtype() != target.dtype()) copy_(target, to);
  }

 private:
  void run(const Tensor& from, const Tensor& to, ccl::Fold fold) const {
    const ccl::Reduction reduction{from.raw_data(), to.raw_data(), static_cast<std::size_t>(to.numel()), to.dtype(),
                                   fold};
    meeting_.run([&](ccl::Link* link, void* stream) { call_(link, reduction, stream); });
  }

  const Queue& queue_;
  const Meeting& meeting_;
  LibraryCall call_;
};

bool is_complex_product(Reduce reduce, DType dtype) {
  return reduce == Reduce::product && category(dtype) == Category::complex;
}

Outcome reduce_all(Queue& queue, const args::all_reduce& args) {
  const Tensor& tensor = args.tensor;
  Meeting meeting(queue, args.group);
  meeting.agree_on(Collective::all_reduce, tensor.dtype(), tensor.shape(), {static_cast<int>(args.reduce)});
  if (meeting.is_alone() || tensor.numel() == 0) return Outcome::done;
  if (is_complex_product(args.reduce, tensor.dtype()) || !meeting.connect()) return Outcome::declined;
  Reducer(queue, meeting, ccl::all_reduce).reduce(tensor, tensor, args.reduce);
  return Outcome::done;
}

Outcome reduce_and_scatter(Queue& queue, const args::reduce_scatter& args) {
  const auto reduce = static_cast<Reduce>(args.reduce);
  Meeting meeting(queue, args.group);
  meeting.agree_on(Collective::reduce_scatter, args.output.dtype(), args.output.shape(),
                   {static_cast<int>(reduce), shape_digest(args.input.shape())});
  require_parts(args.input, args.output, meeting.group().size);
  if (meeting.copies_if_alone(args.output, args.input) || args.output.numel() == 0) return Outcome::done;
  if (is_complex_product(reduce, args.input.dtype()) || !meeting.connect()) return Outcome::declined;
  Reducer(queue, meeting, ccl::reduce_scatter).reduce(args.input, args.output, reduce);
  return Outcome::done;
}

}  // namespace
}  // namespace opdock::gpu

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  gpu::add_kernel<gpu::reduce_all>(registrar, dtypes::all);
  gpu::add_kernel<gpu::reduce_and_scatter>(registrar, dtypes::all);
}
