#include "cases/describe.hpp"

#include "cases/case.hpp"
#include "cases/elements.hpp"
#include "cases/sparse.hpp"

namespace opdock::cases {
namespace {

constexpr std::int64_t kMostElementsShown = 12;

void append_item(std::string& list, const std::string& item) { list += (list.empty() ? "" : ", ") + item; }

std::string describe_layout(const Tensor& tensor) {
  const std::string text = to_text(tensor.dtype(), tensor.shape());
  return tensor.is_contiguous() ? text : to_text(text, " strides ", tensor.strides());
}

std::string describe_tensor(const Tensor& tensor) {
  if (tensor.is_sparse()) {
    std::string parts;
    for (const Tensor& part : parts_of(tensor)) append_item(parts, describe_tensor(part));
    return to_text(tensor.layout(), tensor.shape(), "(", parts, ")");
  }
  if (tensor.numel() > kMostElementsShown) return describe_layout(tensor);
  std::string elements;
  Cursor cursor(tensor);
  for (std::int64_t index = 0; index < tensor.numel(); ++index, cursor.advance()) {
    append_item(elements, to_text(cursor.get()));
  }
  return to_text(describe_layout(tensor), " {", elements, "}");
}

std::string describe_number(const Scalar& number) {
  const std::string text = to_text(number);
  const bool looks_whole = text.find_first_not_of("-0123456789") == std::string::npos;
  return number.kind == OPDOCK_VALUE_FLOAT && looks_whole ? text + ".0" : text;
}

}  // namespace

std::string describe(const Argument& argument) {
  return std::visit(Overloaded{[](Omitted) { return std::string(); }, [](None) { return std::string("None"); },
                               [](const Scalar& number) { return describe_number(number); },
                               [](const Tensor& tensor) { return describe_tensor(tensor); },
                               []<class T>(const std::vector<T>& list) {
                                 using Item = std::conditional_t<std::is_same_v<T, Tensor>, Tensor, Scalar>;
                                 std::string items;
                                 for (const T& item : list) append_item(items, describe(Item(item)));
                                 return "[" + items + "]";
                               },
                               [](const auto& other) { return to_text(other); }},
                    argument);
}

std::string describe(const Case& described) {
  std::string items;
  for (std::size_t position = 0; position < described.originals.size(); ++position) {
    const std::string value = describe(described.originals[position]);
    if (!value.empty()) append_item(items, to_text(described.subject->args[position].name, "=", value));
  }
  for (const Tensor& out : described.outs) append_item(items, "out=" + describe_layout(out));
  return to_text(described.subject->def->name, "(", items, ")");
}

}  // namespace opdock::cases
