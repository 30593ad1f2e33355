// Refuses ops whose generated names would clash.
#include <map>
#include <set>

#include "read/read.hpp"
#include "stubs.hpp"

namespace opgen {
namespace {

class GeneratedNames {
 public:
  void add(const Op& op) {
    check_members(op);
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

  /// The struct of an op's arguments also holds an enum for each Choice, and C has a constant for each choice.
  void check_members(const Op& op) {
    const std::vector<std::string_view> arguments = op.signature.argument_names();
    std::set<std::string> members(arguments.begin(), arguments.end());
    members.insert(op.identifier());
    for (const Argument& argument : op.signature.arguments) {
      if (argument.type != Type::choice) continue;
      if (!members.insert(camel_case(argument.name)).second) {
        refuse(op.name.at, "'{}' cannot name the enum of the Choice '{}': the op has that name already",
               camel_case(argument.name), argument.name);
      }
      if (op.kind == Kind::composite) continue;
      for (const std::string& choice : argument.choices) {
        const std::string constant = upper_case(op.identifier() + "_" + argument.name + "_" + enumerator(choice));
        claim(constants_, constant, op, op.name.at, constant);
      }
    }
  }

  static void claim(Owners& owners, const std::string& key, const Op& op, const Location& at, std::string_view shown) {
    const auto [found, is_new] = owners.emplace(key, &op);
    if (is_new) return;
    const Op& owner = *found->second;
    refuse(at, "'{}' would be generated both for '{}' and for '{}' at {}", shown, op.full_name(), owner.full_name(),
           to_text(owner.name.at));
  }

  Owners constants_;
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
