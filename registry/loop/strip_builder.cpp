#include "loop/strip_builder.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "loop/loop.hpp"
#include "support/machine.hpp"
#include "tensor/record.hpp"

namespace opdock::core {
namespace {

/// Long strips spread the cost of calls.
constexpr std::int64_t kStripBytes = 4 << 10;
/// With more operands and numbers, or with the next strip being prefetched, they are half as long to stay in cache.
constexpr std::size_t kMostLongStrips = 8;

}  // namespace

StripBuilder::StripBuilder(std::span<const Tensor> operands, int output_count) : numel_(operands[0].numel()) {
  program_.output_count = output_count;
  program_.is_one_run = true;
  std::int64_t bytes = 0;
  for (const Tensor& operand : operands) {
    loads_.push_back(add_value(operand.dtype(), static_cast<std::int32_t>(values_.size())));
    program_.operands.push_back({.dtype = operand.dtype(), .copy = tile_copy_to(operand.dtype())});
    program_.is_one_run &= is_run(operand);
    bytes += operand.numel() * size_of(operand.dtype());
  }
  program_.is_far = bytes > last_level_cache_bytes() / 4;
  if (!program_.is_one_run) gather_if_tiny(operands);
}

void StripBuilder::gather_if_tiny(std::span<const Tensor> operands) {
  std::vector<std::pair<int, WholeTile>> gathered;
  for (int operand = 0; operand < std::ssize(operands); ++operand) {
    if (is_run(operands[operand])) continue;
    const std::optional tile = WholeTile::of(*operands[operand].handle(), operands[0].shape());
    if (numel_ > kTinyElements || operand < program_.output_count || !tile) return;
    gathered.emplace_back(operand, *tile);
  }
  for (const auto& [operand, tile] : gathered) {
    loads_[operand] = copy(operand, operands[operand].dtype());
    program_.instructions.back().tile = tile;
  }
  gathers_ = true;
}

StripBuilder::ValueId StripBuilder::number(const OpdockValue& number, DType dtype) {
  Number added{};
  const OpdockTile from = as_run(number);
  const OpdockTile to{added.element.data(), 0, 1, to_c(dtype)};
  tile_copy_to(dtype)(&from, &to, 1, 1, 0);
  for (const Number& known : numbers_) {
    if (values_[known.value].dtype == dtype && known.element == added.element) return known.value;
  }
  added.value = add_value(dtype, Place::kNumbers);
  numbers_.push_back(added);
  return added.value;
}

StripBuilder::ValueId StripBuilder::convert(ValueId value, DType dtype) {
  if (values_[value].dtype == dtype) return value;
  // One that became an output is as good, since outputs are written once.
  if (const ValueId known = values_[value].converted; known >= 0 && values_[known].dtype == dtype) return known;
  const ValueId converted = copy(value, dtype);
  values_[value].converted = converted;
  return converted;
}

StripBuilder::ValueId StripBuilder::copy(ValueId value, DType dtype) {
  StripProgram::Instruction instruction{};
  instruction.copy = tile_copy_to(dtype);
  instruction.from = values_[value].dtype;
  instruction.to = dtype;
  ++program_.total_cost;
  return add_instruction(instruction, {&value, 1}, dtype);
}

StripBuilder::ValueId StripBuilder::compute(const OpdockOp& op, OpdockBlockFn block, DType dtype,
                                            const OpdockValue* args, std::span<const ValueId> inputs) {
  StripProgram::Instruction instruction{};
  instruction.block = block;
  instruction.op = &op;
  instruction.args = args;
  program_.total_cost += std::max(op.def.cost, 1);
  return add_instruction(instruction, inputs, op.result_dtype(dtype));
}

void StripBuilder::store(ValueId value, int operand) {
  const auto is_fresh = [&] {
    const StripProgram::Instruction& latest = program_.instructions.back();
    // A plain copy might be from the output's own memory.
    return latest.output.base == value && (latest.block != nullptr || latest.from != latest.to);
  };
  if (values_[value].place.base != Place::kTemporaries || !is_fresh()) value = copy(value, values_[value].dtype);
  values_[value].place.base = operand;
}

bool StripBuilder::reads_before_writing() const {
  std::int32_t last_load = -1;
  for (std::size_t input = program_.output_count; input < program_.operands.size(); ++input) {
    last_load = std::max(last_load, values_[input].last_reader);
  }
  for (std::int32_t index = 0; index <= last_load; ++index) {
    const StripProgram::Instruction& instruction = program_.instructions[index];
    const bool stores = values_[instruction.output.base].place.base < program_.output_count;
    if (stores && (index < last_load || instruction.block == nullptr)) return false;
  }
  return true;
}

StripProgram StripBuilder::finish() {
  program_.strip = gathers_ ? numel_ : std::min(numel_, choose_strip());
  const bool is_small = !wants_threads(numel_, work_per_element(program_.total_cost, program_.compute_dtype));
  program_.is_one_run = gathers_ || (program_.is_one_run && is_small);
  place_numbers();
  place_temporaries();
  for (StripProgram::Instruction& instruction : program_.instructions) {
    const Strip& output = values_[instruction.output.base];
    if (output.last_reader < 0) instruction.may_stream = OperandSet{1} << output.place.base;
    instruction.output = output.place;
    for (Place& input : std::span(instruction.inputs).first(instruction.input_count)) input = values_[input.base].place;
  }
  return std::move(program_);
}

std::int64_t StripBuilder::choose_strip() const {
  const bool is_crowded = program_.is_far || program_.operands.size() + numbers_.size() > kMostLongStrips;
  return (is_crowded ? kStripBytes / 2 : kStripBytes) / size_of(program_.compute_dtype);
}

StripBuilder::ValueId StripBuilder::add_value(DType dtype, std::int32_t base) {
  if (size_of(dtype) > size_of(program_.compute_dtype)) program_.compute_dtype = dtype;
  values_.push_back({.dtype = dtype, .place = {.base = base, .offset = 0}});
  return static_cast<ValueId>(values_.size() - 1);
}

StripBuilder::ValueId StripBuilder::add_instruction(StripProgram::Instruction instruction,
                                                    std::span<const ValueId> inputs, DType dtype) {
  for (const ValueId input : inputs) {
    values_[input].last_reader = static_cast<std::int32_t>(program_.instructions.size());
    instruction.inputs[instruction.input_count++].base = input;
  }
  instruction.output.base = add_value(dtype, Place::kTemporaries);
  program_.instructions.push_back(instruction);
  return instruction.output.base;
}

std::int32_t StripBuilder::bytes_of(const Strip& value) const {
  return static_cast<std::int32_t>(align_up(program_.strip * size_of(value.dtype)));
}

void StripBuilder::place_numbers() {
  std::int32_t bytes = 0;
  for (const Number& number : numbers_) {
    values_[number.value].place.offset = bytes;
    bytes += bytes_of(values_[number.value]);
  }
  program_.numbers = allocate_tensor({bytes}, DType::uint8, kCpu);
  for (Number& number : numbers_) {
    const Strip& value = values_[number.value];
    const OpdockTile from{number.element.data(), 0, 0, to_c(value.dtype)};
    const OpdockTile to{static_cast<std::byte*>(program_.numbers.raw_data()) + value.place.offset, 0, 1, from.dtype};
    tile_copy_to(value.dtype)(&from, &to, 1, program_.strip, 0);
  }
}

void StripBuilder::place_temporaries() {
  std::vector<const Strip*> holders;  // the latest value in each temporary
  for (std::int32_t index = 0; index < std::ssize(program_.instructions); ++index) {
    const StripProgram::Instruction& instruction = program_.instructions[index];
    Strip& output = values_[instruction.output.base];
    if (output.place.base != Place::kTemporaries) continue;
    // A block may write over one of its inputs, and a copy may not.
    const std::int32_t first_needed = instruction.block != nullptr ? index + 1 : index;
    const auto free = std::ranges::find_if(
        holders, [&](const Strip* held) { return held->dtype == output.dtype && held->last_reader < first_needed; });
    if (free != holders.end()) {
      output.place = std::exchange(*free, &output)->place;
    } else {
      output.place.offset = static_cast<std::int32_t>(program_.temporary_bytes);
      program_.temporary_bytes += bytes_of(output);
      holders.push_back(&output);
    }
  }
}

}  // namespace opdock::core
