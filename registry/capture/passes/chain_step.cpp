#include "capture/passes/chain_step.hpp"

#include <algorithm>
#include <memory>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "loop/strip_builder.hpp"

namespace opdock::core {
namespace {

using ValueId = StripBuilder::ValueId;

struct ChainFusion final : Fusion {
  void run(std::span<const Tensor> tensors) const override { program.run(tensors); }
  std::string name() const override { return label; }
  bool works_in_place() const override { return reads_before_writing; }
  const StripProgram* direct_program() const override { return program.is_one_run ? &program : nullptr; }

  StripProgram program;
  std::vector<HeldArgs> args;  ///< that the program points into
  std::string label;
  bool reads_before_writing = false;
};

/// Follows what each view holds as the steps go by.
class Translator {
 public:
  /// `operands` has the `output_count` outputs, and then the inputs.
  Translator(const Chain& chain, std::span<const Use> operands, int output_count, StripBuilder& builder)
      : chain_(chain), operands_(operands), output_count_(output_count), builder_(builder) {
    for (int input = output_count; input < std::ssize(operands); ++input) {
      contents_.push_back({&operands[input], builder.load(input)});
    }
  }

  /// `output` is the operand that takes the step's result, or -1.
  void add(const Step& step, const HeldArgs& args, int output) {
    const Use& target = target_of(step);
    const DType dtype = target.view.dtype();
    const Use* source = sources_of(step).data();
    const auto take = [&](const OpdockValue& arg, DType wanted) {
      return arg.kind == OPDOCK_VALUE_TENSOR ? builder_.convert(value_in(*source++), wanted)
                                             : builder_.number(arg, wanted);
    };
    ValueId result = 0;
    if (step.kind == StepKind::copy) {
      result = take(args.values()[1], dtype);
      if (is_overwritten_input(result)) result = builder_.copy(result, dtype);
    } else {
      const OpdockOp& op = *step.op;
      std::vector<ValueId> inputs;
      for_each_bit(op.tensor_args, [&](int index) {
        const bool is_condition = (op.condition_args >> index & 1) != 0;
        inputs.push_back(take(args.values()[index], is_condition ? DType::boolean : step.candidate.dtype));
      });
      result = builder_.compute(op, step.candidate.kernel->block, step.candidate.dtype, args.values().data(), inputs);
      result = builder_.convert(result, dtype);
    }
    if (output >= 0) builder_.store(result, output);
    contents_.push_back({&target, result});
  }

 private:
  struct Content {
    const Use* use;
    ValueId value;
  };

  ValueId value_in(const Use& use) const {
    const auto holds = [&](const Content& content) { return chain_.are_same(*content.use, use); };
    return std::ranges::find_if(contents_ | std::views::reverse, holds)->value;
  }

  /// If so, a copy of it cannot just be another name for it.
  bool is_overwritten_input(ValueId value) const {
    if (value < output_count_ || value >= std::ssize(operands_)) return false;
    return std::ranges::any_of(operands_.first(output_count_),
                               [&](const Use& output) { return output.storage == operands_[value].storage; });
  }

  const Chain& chain_;
  std::span<const Use> operands_;
  int output_count_;
  StripBuilder& builder_;
  std::vector<Content> contents_;
};

Use as_operand(const Chain& chain, const Use& use, bool writes) {
  const IntSpan shape = chain.walked->shape();
  Use operand{.view = use.view, .storage = use.storage, .reads = !writes, .writes = writes};
  if (chain.is_flat(use) && use.view.shape() != shape) {
    operand.view = make_bare_view(shape, contiguous_strides(shape), use.view.dtype(), kCpu, use.offset());
  }
  return operand;
}

}  // namespace

Step make_chain_step(const Graph& graph, const Chain& chain, const LastUses& last_uses) {
  std::vector<Use> uses;
  for (const Chain::Touch& touch : chain.touches) {
    if (chain.must_store(touch, last_uses)) uses.push_back(as_operand(chain, *touch.use, true));
  }
  // With no output there would be nothing to walk.
  if (uses.empty()) uses.push_back(as_operand(chain, target_of(graph.steps[chain.steps.back()]), true));
  const int output_count = static_cast<int>(uses.size());
  for (const Chain::Touch& touch : chain.touches) {
    if (touch.loaded) uses.push_back(as_operand(chain, *touch.use, false));
  }

  // Of the steps that write an output, only the last stores it.
  std::vector<int> outputs(chain.steps.size(), -1);
  for (int output = 0; output < output_count; ++output) {
    std::size_t place = chain.steps.size() - 1;
    while (!chain.are_same(target_of(graph.steps[chain.steps[place]]), uses[output])) --place;
    outputs[place] = output;
  }

  std::vector<Tensor> views;
  views.reserve(uses.size());
  for (const Use& use : uses) views.push_back(use.view);
  StripBuilder builder(views, output_count);
  Translator translator(chain, uses, output_count, builder);
  auto fusion = std::make_shared<ChainFusion>();
  fusion->args.reserve(chain.steps.size());
  for (std::size_t place = 0; place < chain.steps.size(); ++place) {
    const Step& step = graph.steps[chain.steps[place]];
    translator.add(step, fusion->args.emplace_back(step.args), outputs[place]);
    fusion->label.append(place == 0 ? "chain of " : ", ").append(step.op != nullptr ? step.op->name : "copy");
  }
  fusion->reads_before_writing = builder.reads_before_writing();
  fusion->program = builder.finish();
  return {.kind = StepKind::fused, .device = kCpu, .uses = std::move(uses), .fusion = std::move(fusion)};
}

}  // namespace opdock::core
