// The C++ functions of collectives.yaml. A rule cannot know a group's size, so kernels check what depends on that.
#pragma once

#include <opdock/capture.h>

#include <cstdint>
#include <opdock/families/collectives.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/plan.hpp>
#include <utility>
#include <vector>

namespace opdock::rules {

inline void any_written_tensor(const auto& /*args*/, Plan& /*plan*/) {}

/// Other ranks wait for a call that runs, but not for one on `meta` or in a capture.
template <class Checks>
auto checked_on(const Tensor& tensor, std::int64_t group, Checks checks) {
  if (tensor.device().is_meta() || opdock_api->plans->is_capturing() != 0) return checks();
  return checked_for_group(group, checks);
}

inline void output_of_input_dtype(const auto& args, Plan& /*plan*/) {
  if (args.output.dtype() == args.input.dtype()) return;
  checked_on(args.input, args.group,
             [&] { fail<TypeError>("'output' is ", args.output.dtype(), ", and 'input' is ", args.input.dtype()); });
}

template <class Reduce>
void require_reducible(Reduce reduce, const Tensor& tensor, std::int64_t group) {
  const DType dtype = tensor.dtype();
  if (reduce == Reduce::mean && category(dtype) < Category::floating) {
    checked_on(tensor, group, [&] { fail<TypeError>("a mean takes floats; got ", dtype); });
  }
  if ((reduce == Reduce::min || reduce == Reduce::max) && category(dtype) == Category::complex) {
    checked_on(tensor, group, [&] { fail<TypeError>("complex numbers have no order; got ", dtype); });
  }
}

inline void reducible(const args::all_reduce& args, Plan& /*plan*/) {
  require_reducible(args.reduce, args.tensor, args.group);
}

inline void reducible_into_output(const args::reduce_scatter& args, Plan& plan) {
  output_of_input_dtype(args, plan);
  require_reducible(args.reduce, args.input, args.group);
}

inline void rows_of_one_shape(const args::all_to_all& args, Plan& plan) {
  output_of_input_dtype(args, plan);
  if (row_shape(args.output) == row_shape(args.input)) return;
  checked_on(args.input, args.group, [&] {
    fail<ValueError>("the shapes ", args.output.shape(), " and ", args.input.shape(),
                     " may differ only in their first dimension");
  });
}

inline void sendable(const args::send& args, Plan& plan) { plan.result({0}, args.tensor.dtype()); }

inline void integers_of_shape(IntSpan shape, Plan& plan) {
  plan.dispatch_on(DType::int64);
  plan.result(shape, DType::int64);
}
inline void no_integers(const auto& /*args*/, Plan& plan) { integers_of_shape({0}, plan); }
inline void one_integer(const auto& /*args*/, Plan& plan) { integers_of_shape({}, plan); }
inline void three_integers(const args::group_info& /*args*/, Plan& plan) { integers_of_shape({3}, plan); }

/// A list's tensors end to end in one, so that kernels need no list forms.
class PackedList {
 public:
  /// Each has the dtype and the device of `model`.
  PackedList(const Tensors& list, const Tensor& model) : list_(list) {
    std::int64_t total = 0;
    for (const Tensor& tensor : list) {
      if (tensor.dtype() != model.dtype()) fail<TypeError>("it got both ", model.dtype(), " and ", tensor.dtype());
      if (tensor.device() != model.device())
        fail<DeviceError>("it got both ", model.device(), " and ", tensor.device());
      if (__builtin_add_overflow(total, tensor.numel(), &total)) fail<ValueError>("the list has too many elements");
      counts.push_back(tensor.numel());
      digests.push_back(shape_digest(tensor.shape()));
    }
    flat = Tensor::allocate({total}, model.dtype(), model.device());
  }

  /// Where each has the shape of `model` too.
  static PackedList of_parts_like(const Tensors& list, const Tensor& model, std::int64_t group) {
    return checked_on(model, group, [&] {
      for (const Tensor& tensor : list) {
        if (tensor.shape() != model.shape()) {
          fail<ValueError>("each tensor of the list must have the shape ", model.shape(), ", got ", tensor.shape());
        }
      }
      return PackedList(list, model);
    });
  }

  enum class Toward : std::uint8_t { flat, list };
  void copy(Toward toward) const {
    std::int64_t offset = 0;
    for (const Tensor& tensor : list_) {
      if (tensor.numel() == 0) continue;
      const Tensor part = flat.as_strided(tensor.shape(), contiguous_strides(tensor.shape()), offset);
      copy_(toward == Toward::flat ? part : tensor, toward == Toward::flat ? tensor : part);
      offset += tensor.numel();
    }
  }

  Tensor flat;
  std::vector<std::int64_t> counts;
  std::vector<std::int64_t> digests;

 private:
  Tensors list_;
};

inline std::vector<Tensor> gather_into_list(const args::all_gather_list& args) {
  const auto outputs = PackedList::of_parts_like(args.outputs, args.input, args.group);
  all_gather(outputs.flat, args.input, args.group);
  outputs.copy(PackedList::Toward::list);
  return {args.outputs.begin(), args.outputs.end()};
}

inline Tensor scatter_from_list(const args::reduce_scatter_list& args) {
  constexpr const char* kNames[] = {"sum", "product", "min", "max", "mean"};
  const auto inputs = PackedList::of_parts_like(args.inputs, args.output, args.group);
  inputs.copy(PackedList::Toward::flat);
  return reduce_scatter(args.output, inputs.flat, kNames[static_cast<int>(args.reduce)], args.group);
}

inline std::vector<Tensor> exchange_lists(const args::all_to_all_list& args) {
  if (args.inputs.empty() || args.outputs.empty()) fail<ValueError>("each list needs a tensor for each rank");
  const Tensor& model = args.inputs[0];
  const auto [inputs, outputs] = checked_on(
      model, args.group, [&] { return std::pair(PackedList(args.inputs, model), PackedList(args.outputs, model)); });
  if (!inputs.flat.device().is_meta()) check_agreement(Ints(), inputs.digests, outputs.digests, {}, args.group);
  inputs.copy(PackedList::Toward::flat);
  all_to_all(outputs.flat, inputs.flat, outputs.counts, inputs.counts, args.group);
  outputs.copy(PackedList::Toward::list);
  return {args.outputs.begin(), args.outputs.end()};
}

inline GroupInfo existing_group(std::int64_t group) {
  const GroupInfo info = describe_group(group);
  if (info.size == 0) fail<ValueError>("there is no group ", group);
  return info;
}
inline Scalar read_rank(const args::get_rank& args) { return existing_group(args.group).rank; }
inline Scalar read_size(const args::get_world_size& args) { return existing_group(args.group).size; }

}  // namespace opdock::rules
