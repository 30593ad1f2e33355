// Refuses ops whose generated names would clash.
#include <map>

#include "read/read.hpp"
#include "stubs.hpp"

namespace opgen {
namespace {

class GeneratedNames {
 public:
  void add(const Op& op) {
    // C macros carry the name in upper case.
    claim(structs_, upper_case(op.identifier()), op, op.name.at, "args::" + op.identifier());
    for (const Stub& stub : stubs_of(op)) {
      const Op& owner = *functions_.emplace(stub.name.text, &op).first->second;
      if (owner.name.text != op.name.text) claim(functions_, stub.name.text, op, stub.name.at, stub.name.text);
      Strings types;
      for (const Parameter& parameter : stub.parameters) types.push_back(parameter.type);
      const std::string overload = fmt::format("{}({})", stub.name.text, join(types));
      claim(overloads_, overload, op, stub.name.at, overload);
    }
  }

 private:
  using Owners = std::map<std::string, const Op*>;

  static void claim(Owners& owners, const std::string& key, const Op& op, const Location& at, std::string_view shown) {
    const auto [found, is_new] = owners.emplace(key, &op);
    if (is_new) return;
    const Op& owner = *found->second;
    refuse(at, "'{}' would be generated both for '{}' and for '{}' at {}", shown, op.full_name(), owner.full_name(),
           to_text(owner.name.at));
  }

  Owners structs_;
  Owners functions_;
  Owners overloads_;
};

}  // namespace

void check_generated_names(const Pack& pack, Mistakes& mistakes) {
  GeneratedNames names;
  for (const Family& family : pack.families) {
    for (const Op& op : family.ops) mistakes.attempt([&] { names.add(op); });
  }
}

}  // namespace opgen
