#include "capture/replay/direct_step.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "loop/loop.hpp"
#include "loop/strip_program.hpp"
#include "loop/tiling.hpp"
#include "tensor/record.hpp"

namespace opdock::core {
namespace {

/// For steps of up to this many elements, a number is kept repeated, and other operands are gathered on the stack.
constexpr std::int64_t kMostBuffered = 256;

bool is_run_of(const Tensor& view, std::int64_t count) {
  return view.is_contiguous() && view.numel() == count && view.device().is_cpu();
}

}  // namespace

std::optional<DirectStep> DirectStep::of(const Step& step, std::vector<Tensor>& repeated) {
  DirectStep direct;
  const bool is_direct = (step.kind == StepKind::copy && direct.prepare_copy(step)) ||
                         (step.kind == StepKind::block && direct.prepare_block(step, repeated)) ||
                         (step.kind == StepKind::fused && direct.prepare_chain(step));
  return is_direct ? std::optional(std::move(direct)) : std::nullopt;
}

OpdockStatus DirectStep::run_chain(const std::intptr_t* bases) const {
  std::array<void*, Tiling::kMaxOperands> pointers;
  std::ranges::transform(chain_operands_, pointers.begin(), [&](const Address& address) { return address.in(bases); });
  chain_->run(pointers.data(), count_, 0);
  return OPDOCK_OK;
}

OpdockStatus DirectStep::gather_and_run(std::array<const void*, kMaxInputs>& inputs, void* output) const {
  alignas(kAlignment) std::array<std::array<std::byte, kMostBuffered * size_of(DType::complex128)>, kMaxInputs> buffers;
  for (const Gather& gather : gathers_) {
    OpdockTile from = gather.from;
    const OpdockTile to{buffers[gather.input].data(), gather.columns, 1, to_c(gather.dtype)};
    from.data = const_cast<void*>(std::exchange(inputs[gather.input], to.data));
    gather.copy(&from, &to, gather.rows, gather.columns, 0);
  }
  return block_(inputs.data(), output, count_, args_.data(), 0);
}

/// False unless the dimensions before the last step as one.
bool DirectStep::prepare_gather(std::size_t input, const Tensor& view, IntSpan shape, DType dtype) {
  if (count_ > kMostBuffered) return false;
  const Dims strides = broadcast_strides(view, shape);
  const int last = shape.rank() - 1;
  Gather gather{.input = input,
                .from = {nullptr, 0, last < 0 ? 0 : strides[last], to_c(view.dtype())},
                .rows = 1,
                .columns = last < 0 ? 1 : shape[last],
                .dtype = dtype,
                .copy = tile_copy_to(dtype)};
  for (int dim = last - 1; dim >= 0; --dim) {
    if (gather.rows == 1) gather.from.row_stride = strides[dim];
    if (shape[dim] > 1 && strides[dim] != gather.rows * gather.from.row_stride) return false;
    gather.rows *= shape[dim];
  }
  gathers_.push_back(gather);
  return true;
}

bool DirectStep::prepare_chain(const Step& step) {
  chain_ = step.fusion->direct_program();
  if (chain_ == nullptr) return false;
  count_ = step.uses.front().view.numel();
  for (const Use& use : step.uses) chain_operands_.push_back({.storage = use.storage, .offset = use.offset()});
  return true;
}

bool DirectStep::prepare_copy(const Step& step) {
  const Use& target = step.uses.front();
  count_ = target.view.numel();
  if (count_ == 0 || !is_run_of(target.view, count_) ||
      wants_threads(count_, work_per_element(1, target.view.dtype()))) {
    return false;
  }
  output_ = {.storage = target.storage, .offset = target.offset()};
  target_dtype_ = static_cast<std::int16_t>(target.view.dtype());
  copy_ = tile_copy_to(target.view.dtype());
  const OpdockValue& source = step.args.values()[1];
  if (source.kind != OPDOCK_VALUE_TENSOR) {
    inputs_[0].offset = reinterpret_cast<std::intptr_t>(&source.as);
    source_stride_ = 0;
    source_dtype_ = static_cast<std::int16_t>(dtype_of_number(source));
    return true;
  }
  const Use& from = step.uses.back();
  inputs_[0] = {.storage = from.storage, .offset = from.offset()};
  source_dtype_ = static_cast<std::int16_t>(from.view.dtype());
  return is_run_of(from.view, count_);
}

bool DirectStep::prepare_block(const Step& step, std::vector<Tensor>& repeated) {
  const OpdockOp& op = *step.op;
  const DType dtype = step.candidate.dtype;
  const Use& output = step.uses.back();
  count_ = output.view.numel();
  bool fits = is_run_of(output.view, count_) && output.view.dtype() == op.result_dtype(dtype) &&
              !wants_threads(count_, work_per_element(op.def.cost, dtype)) &&
              std::popcount(op.tensor_args) <= static_cast<int>(kMaxInputs);
  block_ = step.candidate.kernel->block;
  output_ = {.storage = output.storage, .offset = output.offset()};
  args_.assign(step.args.values().begin(), step.args.values().end());

  auto use = step.uses.begin();
  auto* input = inputs_.begin();
  for_each_bit(op.tensor_args, [&](int index) {
    const DType wanted = (op.condition_args >> index & 1) != 0 ? DType::boolean : dtype;
    if (!fits) return;
    if (args_[index].kind == OPDOCK_VALUE_TENSOR) {
      fits = (is_run_of(use->view, count_) && use->view.dtype() == wanted) ||
             prepare_gather(input - inputs_.begin(), use->view, output.view.shape(), wanted);
      args_[index] = Value(use->view);
      *input++ = {.storage = use->storage, .offset = use->offset()};
      ++use;
    } else if (fits = count_ <= kMostBuffered; fits) {
      const Tensor& numbers = repeated.emplace_back(allocate_tensor({count_}, wanted, kCpu));
      run_copy(numbers, args_[index]);
      input++->offset = reinterpret_cast<std::intptr_t>(numbers.raw_data());
    }
  });
  return fits;
}

}  // namespace opdock::core
