// Writes a StripProgram from values that are each computed once, and gives them places by lifetime.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "loop/strip_program.hpp"

namespace opdock::core {

class StripBuilder {
 public:
  using ValueId = std::int32_t;

  /// `operands` has the outputs and then the inputs, of which only the dtypes and layouts count.
  StripBuilder(std::span<const Tensor> operands, int output_count);

  /// What an input holds. Read it only before any output that shares its memory is stored.
  ValueId load(int operand) const { return loads_[operand]; }
  ValueId number(const OpdockValue& number, DType dtype);
  /// `value` itself if it has that dtype.
  ValueId convert(ValueId value, DType dtype);
  /// Never `value` itself.
  ValueId copy(ValueId value, DType dtype);
  /// `args` must outlive the program.
  ValueId compute(const OpdockOp& op, OpdockBlockFn block, DType dtype, const OpdockValue* args,
                  std::span<const ValueId> inputs);
  /// Has an output written at this point of the program. `value` has its dtype.
  void store(ValueId value, int operand);

  /// Whether every input has been read by the time that an output is written.
  bool reads_before_writing() const;
  StripProgram finish();

 private:
  using Place = StripProgram::Place;

  struct Strip {
    DType dtype;
    Place place;
    std::int32_t last_reader = -1;
    ValueId converted = -1;  ///< its latest conversion
  };
  struct Number {
    ValueId value;
    alignas(16) std::array<std::byte, 16> element;
  };

  bool is_run(const Tensor& operand) const { return operand.is_contiguous() && operand.numel() == numel_; }
  void gather_if_tiny(std::span<const Tensor> operands);
  std::int64_t choose_strip() const;
  ValueId add_value(DType dtype, std::int32_t base);
  ValueId add_instruction(StripProgram::Instruction instruction, std::span<const ValueId> inputs, DType dtype);
  std::int32_t bytes_of(const Strip& value) const;
  void place_numbers();
  void place_temporaries();

  std::int64_t numel_;
  StripProgram program_;  ///< until `finish`, the base of each of its places is a ValueId
  std::vector<Strip> values_;
  std::vector<Number> numbers_;
  std::vector<ValueId> loads_;  ///< per operand: its own index, unless it is gathered
  bool gathers_ = false;
};

}  // namespace opdock::core
