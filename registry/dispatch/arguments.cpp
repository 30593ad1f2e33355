#include "dispatch/arguments.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <opdock/generator.hpp>
#include <string_view>

#include "device/types.hpp"
#include "table/registry.hpp"
#include "tensor/record.hpp"

namespace opdock::core {
namespace {

std::int64_t count_choices(const OpdockArgDef& arg) {
  std::int64_t count = 0;
  while (arg.choices[count] != nullptr) ++count;
  return count;
}

std::string describe_type(const OpdockArgDef& arg) {
  if (const LayoutSet layouts = layouts_of(arg); layouts != kStrided) {
    if (!std::has_single_bit(layouts)) return "a sparse tensor";
    return to_text("a ", static_cast<TensorLayout>(std::countr_zero(layouts)), " tensor");
  }
  switch (arg.type) {
    case OPDOCK_TYPE_TENSOR: return "a tensor";
    case OPDOCK_TYPE_OPERAND: return "a tensor or a number";
    case OPDOCK_TYPE_CONDITION: return "a bool tensor";
    case OPDOCK_TYPE_TENSORS: return "a list of tensors";
    case OPDOCK_TYPE_SCALAR: return "a number";
    case OPDOCK_TYPE_BOOL: return "a bool";
    case OPDOCK_TYPE_INT: return "an int";
    case OPDOCK_TYPE_FLOAT: return "a real number";
    case OPDOCK_TYPE_INTS: return arg.repeat > 0 ? "an int or a list of ints" : "a list of ints";
    case OPDOCK_TYPE_FLOATS: return "a list of real numbers";
    case OPDOCK_TYPE_DTYPE: return "a dtype";
    case OPDOCK_TYPE_DEVICE: return "a device";
    case OPDOCK_TYPE_NONE: return "None";
    case OPDOCK_TYPE_GENERATOR: return "a generator, a pair of a seed and an offset,";
    default: break;
  }
  std::string text = "one of";
  for (int index = 0; index < count_choices(arg); ++index)
    text += to_text(index > 0 ? ", '" : " '", arg.choices[index], "'");
  return text;
}

/// False where the value's pointer or length cannot be right.
bool is_intact(const OpdockValue& value) {
  switch (value.kind) {
    case OPDOCK_VALUE_TENSOR: return value.as.tensor != nullptr;
    case OPDOCK_VALUE_STRING: return value.as.string != nullptr;
    case OPDOCK_VALUE_GENERATOR: return value.as.generator != nullptr;
    case OPDOCK_VALUE_TENSORS:
    case OPDOCK_VALUE_INTS:
    case OPDOCK_VALUE_REALS: return value.count == 0 || (value.count > 0 && value.as.integers != nullptr);
    default: return true;
  }
}

std::string describe_value(const OpdockValue& value) {
  if (!is_intact(value)) return "a null pointer";
  switch (value.kind) {
    case OPDOCK_VALUE_NONE: return "None";
    case OPDOCK_VALUE_BOOL: return to_text("the bool ", read<Scalar>(value));
    case OPDOCK_VALUE_INT: return to_text("the int ", read<Scalar>(value));
    case OPDOCK_VALUE_UINT: return to_text(read<Scalar>(value), ", which is too large for int64");
    case OPDOCK_VALUE_FLOAT: return to_text("the float ", read<Scalar>(value));
    case OPDOCK_VALUE_COMPLEX: return to_text("the complex number ", read<Scalar>(value));
    case OPDOCK_VALUE_TENSOR:
      if (read<Tensor>(value).is_sparse()) return to_text("a ", read<Tensor>(value).layout(), " tensor");
      return to_text("a tensor of ", read<Tensor>(value).dtype());
    case OPDOCK_VALUE_TENSORS: return "a list of tensors";
    case OPDOCK_VALUE_INTS: return "a list of ints";
    case OPDOCK_VALUE_REALS: return "a list of floats";
    case OPDOCK_VALUE_STRING: return to_text("'", value.as.string, "'");
    case OPDOCK_VALUE_DTYPE: return "a dtype";
    case OPDOCK_VALUE_DEVICE: return "a device";
    case OPDOCK_VALUE_GENERATOR: return "a generator";
    case OPDOCK_VALUE_RANDOM_STATE: return "a generator's state";
    default: return to_text("a value of unknown kind ", value.kind);
  }
}

KindSet kinds_taken_by(const OpdockArgDef& arg) {
  constexpr KindSet kTensor = kind_bit(OPDOCK_VALUE_TENSOR);
  constexpr KindSet kInt = kind_bit(OPDOCK_VALUE_INT);
  constexpr KindSet kInts = kind_bit(OPDOCK_VALUE_INTS);
  constexpr KindSet kString = kind_bit(OPDOCK_VALUE_STRING);
  switch (arg.type) {
    case OPDOCK_TYPE_TENSOR:
    case OPDOCK_TYPE_CONDITION: return kTensor;
    case OPDOCK_TYPE_OPERAND: return kTensor | kNumberKinds;
    case OPDOCK_TYPE_TENSORS: return kind_bit(OPDOCK_VALUE_TENSORS);
    case OPDOCK_TYPE_SCALAR: return kNumberKinds;
    case OPDOCK_TYPE_BOOL: return kind_bit(OPDOCK_VALUE_BOOL);
    case OPDOCK_TYPE_INT: return kInt;
    case OPDOCK_TYPE_FLOAT: return kNumberKinds & ~kind_bit(OPDOCK_VALUE_COMPLEX);
    case OPDOCK_TYPE_INTS: return arg.repeat > 0 ? kInts | kInt : kInts;
    case OPDOCK_TYPE_FLOATS: return kind_bit(OPDOCK_VALUE_REALS) | kInts;
    case OPDOCK_TYPE_CHOICE: return kString;
    case OPDOCK_TYPE_DTYPE: return kind_bit(OPDOCK_VALUE_DTYPE) | kString;
    case OPDOCK_TYPE_DEVICE: return kind_bit(OPDOCK_VALUE_DEVICE) | kString;
    case OPDOCK_TYPE_GENERATOR: return kind_bit(OPDOCK_VALUE_GENERATOR) | kind_bit(OPDOCK_VALUE_RANDOM_STATE);
    default: return kind_bit(OPDOCK_VALUE_NONE);
  }
}

std::int64_t choice_position(const OpdockArgDef& arg, const OpdockValue& value) {
  for (std::int64_t index = 0; arg.choices[index] != nullptr; ++index) {
    if (std::strcmp(arg.choices[index], value.as.string) == 0) return index;
  }
  throw ValueError(describe_misfit(arg, value));
}

}  // namespace

bool suits(const OpdockArgDef& arg, const OpdockValue& value) {
  if (!is_intact(value)) return false;
  if (value.kind == OPDOCK_VALUE_NONE && (arg.flags & OPDOCK_ARG_OPTIONAL) != 0) return true;
  if (value.kind == OPDOCK_VALUE_TENSOR && (layouts_of(arg) & layout_bit(value.as.tensor->layout)) == 0) return false;
  if (value.kind == OPDOCK_VALUE_STRING && arg.type == OPDOCK_TYPE_DTYPE)
    return parse_dtype(value.as.string).has_value();
  // Nobody can tell what an empty list is a list of.
  if (value.kind == OPDOCK_VALUE_INTS && arg.type == OPDOCK_TYPE_TENSORS) return value.count == 0;
  if (value.kind == OPDOCK_VALUE_INTS && arg.type == OPDOCK_TYPE_GENERATOR) return value.count == 2;
  return (kinds_taken_by(arg) & kind_bit(value.kind)) != 0;
}

std::string describe_misfit(const OpdockArgDef& arg, const OpdockValue& value) {
  if (value.kind == OPDOCK_VALUE_TENSOR && is_intact(value) && holds_tensors(arg) && arg.type != OPDOCK_TYPE_TENSORS) {
    if (layouts_of(arg) == kStrided) return to_text("'", arg.name, "' cannot be ", describe_value(value));
    if (!read<Tensor>(value).is_sparse())
      return to_text("'", arg.name, "' must be ", describe_type(arg), ", got a dense one");
  }
  return to_text("'", arg.name, "' must be ", describe_type(arg),
                 (arg.flags & OPDOCK_ARG_OPTIONAL) != 0 ? " or None" : "", ", got ", describe_value(value));
}

void Arguments::convert(const OpdockArgDef& arg, const OpdockValue& given, OpdockValue& value) {
  if (given.kind == OPDOCK_VALUE_DEFAULT) {
    if (arg.default_value.kind == OPDOCK_VALUE_DEFAULT) fail<TypeError>("'", arg.name, "' is missing");
    value = arg.default_value;
    return;
  }
  copy_value(given, value);
  // A kernel or decomposition may pass a choice on in the form that it received.
  if (arg.type == OPDOCK_TYPE_CHOICE && given.kind == OPDOCK_VALUE_INT && given.as.integer >= 0 &&
      given.as.integer < count_choices(arg)) {
    return;
  }
  if (!suits(arg, given)) throw TypeError(describe_misfit(arg, given));
  if (given.kind == OPDOCK_VALUE_NONE) return;

  const bool named = given.kind == OPDOCK_VALUE_STRING;
  switch (arg.type) {
    case OPDOCK_TYPE_FLOAT: value = Value(read<Scalar>(given).to<double>()); break;
    case OPDOCK_TYPE_CHOICE: value = Value(choice_position(arg, given)); break;
    case OPDOCK_TYPE_DTYPE:
      value = Value(named ? parse_dtype(given.as.string).value_or(DType::boolean) : checked_dtype(given.as.integer));
      break;
    case OPDOCK_TYPE_DEVICE:
      if (named) value = Value(find_device(given.as.string));
      check_device(value.as.device);
      break;
    default: convert_list(arg, value);
  }
}

void Arguments::convert_list(const OpdockArgDef& arg, OpdockValue& value) {
  if (arg.type == OPDOCK_TYPE_INTS && value.kind == OPDOCK_VALUE_INT) {
    std::int64_t* const copies = &spare_integers_[claim_spare(arg, arg.repeat)];
    std::fill_n(copies, arg.repeat, value.as.integer);
    value = Value(IntSpan(copies, arg.repeat));
  } else if (arg.type == OPDOCK_TYPE_FLOATS && value.kind == OPDOCK_VALUE_INTS) {
    double* const reals = spare_reals_.data() + claim_spare(arg, value.count);
    std::ranges::transform(read<Ints>(value), reals, [](std::int64_t item) { return static_cast<double>(item); });
    value = Value(std::span<const double>(reals, value.count));
  } else if (arg.type == OPDOCK_TYPE_GENERATOR && value.kind == OPDOCK_VALUE_INTS) {
    const std::int64_t* const pair = value.as.integers;
    value = Randomness(RandomState{{static_cast<std::uint64_t>(pair[0]), static_cast<std::uint64_t>(pair[1])}});
  } else if (arg.type == OPDOCK_TYPE_TENSORS) {
    value.kind = OPDOCK_VALUE_TENSORS;
    if (!std::ranges::all_of(read<Tensors>(value), &Tensor::defined)) fail<TypeError>("'", arg.name, "' holds None");
    if (std::ranges::any_of(read<Tensors>(value), &Tensor::is_sparse)) {
      fail<TypeError>("'", arg.name, "' cannot hold a sparse tensor; convert it with to_dense");
    }
  }
}

int Arguments::claim_spare(const OpdockArgDef& arg, int count) {
  if (count > kSpare - spare_used_) {
    fail<ValueError>("'", arg.name, "' has too many items to convert; give it as ", describe_type(arg), " in full");
  }
  return std::exchange(spare_used_, spare_used_ + count);
}

bool is_default(const OpdockArgDef& arg, const OpdockValue& value) {
  // An op that has gained a generator draws nothing while its other new arguments are left alone.
  if (arg.type == OPDOCK_TYPE_GENERATOR) return true;
  const OpdockValue& usual = arg.default_value;
  if (value.kind != usual.kind) return false;
  switch (value.kind) {
    case OPDOCK_VALUE_NONE: return true;
    case OPDOCK_VALUE_INTS: return std::ranges::equal(read<Ints>(value), read<Ints>(usual));
    case OPDOCK_VALUE_REALS: return std::ranges::equal(read<Floats>(value), read<Floats>(usual));
    case OPDOCK_VALUE_COMPLEX: return std::ranges::equal(value.as.parts, usual.as.parts);
    default: return value.as.integer == usual.as.integer;
  }
}

}  // namespace opdock::core
