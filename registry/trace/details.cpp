#include "trace/details.hpp"

#include <algorithm>
#include <cstring>
#include <opdock/sparse.hpp>
#include <opdock/value.hpp>

#include "dispatch/by_layout.hpp"

namespace opdock::core {
namespace {

constexpr int kMostItems = 8;
constexpr std::size_t kMostCharacters = 100;

/// "float32[2, 3]", with the strides or the layout unless it is contiguous.
void append_tensor(std::string& text, OpdockTensor* handle) {
  if (handle == nullptr) {
    text += "null";
    return;
  }
  const Tensor& tensor = Tensor::borrow(handle);
  append_text(text, tensor.dtype());
  append_text(text, tensor.shape());
  if (tensor.is_sparse()) {
    append_text(text += ' ', tensor.layout());
  } else if (!tensor.is_contiguous()) {
    append_text(text += " strides ", tensor.strides());
  }
}

template <class Item, class Append>
void append_list(std::string& text, const Item* items, std::int32_t count, Append append) {
  text += '[';
  for (int index = 0; items != nullptr && index < std::min(count, kMostItems); ++index) {
    append(text += index > 0 ? ", " : "", items[index]);
  }
  text += count > kMostItems ? to_text(", ... of ", count, "]") : "]";
}

void append_value(std::string& text, const OpdockValue& value) {
  const auto append_number = [](std::string& to, auto number) { append_text(to, number); };
  if ((kind_bit(value.kind) & kNumberKinds) != 0) {
    append_text(text, Scalar(value));
    return;
  }
  switch (value.kind) {
    case OPDOCK_VALUE_NONE: text += "None"; break;
    case OPDOCK_VALUE_TENSOR: append_tensor(text, value.as.tensor); break;
    case OPDOCK_VALUE_TENSORS: append_list(text, value.as.tensors, value.count, append_tensor); break;
    case OPDOCK_VALUE_INTS: append_list(text, value.as.integers, value.count, append_number); break;
    case OPDOCK_VALUE_REALS: append_list(text, value.as.reals, value.count, append_number); break;
    case OPDOCK_VALUE_DEVICE: append_text(text, read<Device>(value)); break;
    case OPDOCK_VALUE_GENERATOR:
    case OPDOCK_VALUE_RANDOM_STATE: text += "generator"; break;
    case OPDOCK_VALUE_STRING:
      if (value.as.string != nullptr) text.append(value.as.string, strnlen(value.as.string, kMostCharacters));
      break;
    case OPDOCK_VALUE_DTYPE:
      text += value.as.integer >= 0 && value.as.integer < kDTypeCount ? name(read<DType>(value)) : "?";
      break;
    default: text += '?';
  }
}

/// Plain defaults only: they are most of what a binding fills in.
bool is_left_alone(const OpdockArgDef& arg, const OpdockValue& value) {
  if (value.kind == OPDOCK_VALUE_DEFAULT) return true;
  if (value.kind != arg.default_value.kind) return false;
  return value.kind == OPDOCK_VALUE_NONE ||
         (value.kind <= OPDOCK_VALUE_FLOAT && value.as.integer == arg.default_value.as.integer);
}

}  // namespace

void describe_arguments(Span& span, const OpdockOp& op, std::span<const OpdockValue> args) {
  std::string& text = span.detail("arguments");
  std::string_view separator;
  for (std::size_t index = 0; index < args.size(); ++index) {
    const OpdockArgDef& arg = op.args[index];
    if (is_left_alone(arg, args[index])) continue;
    text.append(std::exchange(separator, ", ")).append(arg.name) += '=';
    append_value(text, with_choice_named(arg, args[index]));
  }
}

void describe_values(Span& span, std::string_view key, std::span<const OpdockValue> values) {
  std::string& text = span.detail(key);
  std::string_view separator;
  for (const OpdockValue& value : values) append_value(text += std::exchange(separator, ", "), value);
}

}  // namespace opdock::core
