// An op's arguments and results, and how each type is spelt in each language.
#pragma once

#include <opdock/schema.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "text.hpp"

namespace opgen {

/// In the order of OPDOCK_TYPE_*.
enum class Type : std::uint8_t {
  tensor,
  operand,
  condition,
  tensors,
  scalar,
  boolean,
  integer,
  real,
  integers,
  reals,
  choice,
  dtype,
  device,
  none,
  generator
};

struct Spelling {
  std::string_view yaml;
  std::string_view constant;  ///< after OPDOCK_TYPE_
  std::string_view cpp;
};

inline constexpr std::array<Spelling, OPDOCK_TYPE_GENERATOR + 1> kSpellings{{
    {"Tensor", "TENSOR", "Tensor"},
    {"Operand", "OPERAND", "Operand"},
    {"Condition", "CONDITION", "Tensor"},
    {"Tensor[]", "TENSORS", "Tensors"},
    {"Scalar", "SCALAR", "Scalar"},
    {"bool", "BOOL", "bool"},
    {"int", "INT", "std::int64_t"},
    {"float", "FLOAT", "double"},
    {"int[]", "INTS", "Ints"},
    {"float[]", "FLOATS", "Floats"},
    {"Choice", "CHOICE", "const char*"},
    {"DType", "DTYPE", "DType"},
    {"Device", "DEVICE", "Device"},
    {"None", "NONE", "std::nullopt_t"},
    {"Generator", "GENERATOR", "Randomness"},
}};

constexpr const Spelling& spelling(Type type) { return kSpellings[static_cast<std::size_t>(type)]; }

/// A tensor of other layouts than the strided one.
struct SparseType {
  std::string_view yaml;
  unsigned layouts;  ///< OPDOCK_ARG_* flags
};

inline constexpr std::array<SparseType, 3> kSparseTypes{
    {{"Csr", OPDOCK_ARG_CSR}, {"Coo", OPDOCK_ARG_COO}, {"Sparse", OPDOCK_ARG_CSR | OPDOCK_ARG_COO}}};

/// A default value, as a kernel receives it.
struct Default {
  Type type = Type::none;  ///< none, boolean, integer, real, integers, reals, choice or dtype
  Strings items;           ///< C++ literals; a choice or dtype by name
};

/// An argument or a result.
struct Argument {
  Type type = Type::tensor;
  std::string name;
  bool optional = false;
  bool optional_items = false;  ///< `int?[]`
  bool keyword_only = false;
  bool written = false;
  bool divisor = false;
  unsigned layouts = 0;  ///< of a SparseType
  int repeat = 0;        ///< the N of `int[N]`, or the 1 of the result `Tensor[1]`
  Strings choices;
  std::optional<Default> default_value;
  int if_none = OPDOCK_LIMIT_UNSET;

  bool is_operand() const { return type == Type::tensor || type == Type::operand; }
  bool is_tensor_like() const { return is_operand() || type == Type::condition; }
  /// Whether C++ wraps it in an Optional. A Randomness holds None by itself.
  bool is_wrapped() const { return optional && type != Type::generator; }
  bool is_number() const { return type == Type::scalar || type == Type::real; }
  bool is_sparse() const { return layouts != 0; }
  bool is_new_tensor() const { return type == Type::tensor && !written && !is_sparse(); }
  /// Whether a formula gets it as an ordinary C++ value.
  bool is_plain() const {
    return type == Type::boolean || type == Type::integer || type == Type::choice || type == Type::none;
  }
};

struct Signature {
  std::string text;  ///< as in the YAML, on one line
  std::vector<Argument> arguments;
  std::vector<Argument> results;

  std::vector<std::string_view> argument_names() const;
  /// The position at which the trailing run of arguments with defaults starts.
  std::size_t first_trailing_default() const;
  /// Types and names alone, in one spelling.
  std::string canonical() const;
  /// `wanted`, with as many underscores after it as keep it apart from the arguments' names.
  std::string unused_name(std::string wanted) const;
  /// The C++ type of the results together.
  std::string result_type() const;
};

/// The name of a choice as a C++ enumerator.
std::string enumerator(std::string choice);
/// The name of a dtype as a C++ expression.
std::string dtype_constant(std::string_view name);

}  // namespace opgen
