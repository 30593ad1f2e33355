// Op definitions as the readers leave them for the emitters.
#pragma once

#include <opdock/types.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mistakes.hpp"
#include "signature/signature.hpp"

namespace opgen {

inline constexpr std::string_view kBuiltInPack = "opdock";

/// A name or other text from the YAML, and where it stands.
struct Word {
  std::string text;
  Location at;
};

enum class Kind : std::uint8_t { elementwise, general, composite };

struct FormulaBranch {
  std::string category;  ///< bool, integer, floating, complex, or else
  Word code;
};

struct Deprecation {
  std::string since;
  Word use;
};

/// One entry of a YAML file: an op, or one further overload of it.
struct Op {
  std::string scope;  ///< "acme::"; empty for a built-in op
  Word name;
  std::string label;
  std::string doc;
  Signature signature;
  std::vector<Word> aliases;
  std::vector<Word> listed_uses;
  std::optional<Deprecation> deprecated;
  Kind kind = Kind::elementwise;
  OpdockDTypeSet dtypes = 0;
  bool primitive = false;
  bool view = false;
  bool method = true;
  bool collective = false;
  bool promotes_to_float = false;
  bool exact = false;                  ///< its bound allows no error
  std::string result;                  ///< "bool", "real" or empty
  std::vector<FormulaBranch> formula;  ///< `else` comes last
  std::string shape;                   ///< this and the next two name C++ functions, or are empty
  std::string check;
  std::string decompose;     ///< also from `compose` and `view`
  std::string on_values_of;  ///< for a form that `sparse` stands for, the identifier of the dense op
  std::string checking;      ///< JSON
  Strings examples;          ///< as calls: "(input=[1.0]) -> [2.0]"
  int cost = 0;              ///< 0 until given or worked out

  // Linking fills in the rest.
  std::vector<Word> names;  ///< `name`, then every alias that reaches this overload
  Strings uses;             ///< full names
  Strings borrowed_names;   ///< qualified C++ names that an outside formula cannot find by itself
  std::string replacement;
  bool calls_own_name = false;

  std::string full_name() const { return scope + name.text + (label.empty() ? "" : "." + label); }
  std::string identifier() const { return name.text + (label.empty() ? "" : "_" + label); }
  std::string schema() const { return full_name() + signature.canonical(); }

  bool has_out() const {
    bool all_new = !view;
    for (const Argument& one : signature.results) all_new = all_new && one.is_new_tensor();
    return all_new;
  }
  bool has_in_place() const { return kind == Kind::elementwise && signature.arguments.front().is_operand(); }
  bool is_method() const {
    return method && scope.empty() && !signature.arguments.empty() && signature.arguments.front().is_tensor_like();
  }
  /// C++ cannot tell it from the overload for strided tensors, which passes such calls on.
  bool is_overload_by_layout() const {
    return !label.empty() && std::ranges::any_of(signature.arguments, &Argument::is_sparse);
  }
  bool decomposes_by_formula() const { return kind == Kind::elementwise && !primitive; }
};

/// One YAML file. The paths are absolute, and those of the headers beside it are empty if there are none.
struct Family {
  std::string name;
  std::string path;
  std::string rules_header;
  std::string formulas_header;
  std::string formulas_source;  ///< the text of that header
  std::vector<Op> ops;

  bool has_formulas() const { return std::ranges::count(ops, Kind::elementwise, &Op::kind) > 0; }
};

struct Pack {
  std::string name;
  std::vector<Family> families;

  bool is_built_in() const { return name == kBuiltInPack; }
};

}  // namespace opgen
