// Arguments that own their contents.
#pragma once

#include <cstdint>
#include <opdock/value.hpp>
#include <string>
#include <variant>
#include <vector>

namespace opdock::cases {

/// An argument that is left at its default.
struct Omitted {};
struct None {};

using Argument = std::variant<Omitted, None, Scalar, std::string, DType, std::vector<std::int64_t>, std::vector<double>,
                              Tensor, std::vector<Tensor>>;
/// One per argument of the op.
using Arguments = std::vector<Argument>;

template <class... Visitors>
struct Overloaded : Visitors... {
  using Visitors::operator()...;
};

/// Borrows from `argument`.
inline Value to_value(const Argument& argument) {
  return std::visit(Overloaded{[](Omitted) { return Value(); }, [](None) { return Value(std::nullopt); },
                               [](const std::string& text) { return Value(text.c_str()); },
                               [](const std::vector<std::int64_t>& list) { return Value(IntSpan(list)); },
                               []<class T>(const std::vector<T>& list) { return Value(std::span<const T>(list)); },
                               [](const auto& other) { return Value(other); }},
                    argument);
}

/// Visits each tensor, those in lists too, with the position of its argument.
template <class List, class Visit>
void for_each_tensor(List& arguments, Visit visit) {
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    if (auto* tensor = std::get_if<Tensor>(&arguments[index])) visit(*tensor, index);
    if (auto* list = std::get_if<std::vector<Tensor>>(&arguments[index])) {
      for (auto& tensor : *list) visit(tensor, index);
    }
  }
}

}  // namespace opdock::cases
