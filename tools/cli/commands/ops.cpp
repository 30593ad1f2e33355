// `opdock ops`: each op's signature, and how a device serves it for each dtype.
#include <algorithm>
#include <iostream>
#include <utility>

#include "cases/subject.hpp"
#include "checker/survey.hpp"
#include "command.hpp"
#include "lookup.hpp"
#include "report.hpp"

namespace opdock::cli {
namespace {

/// The dtypes that are served in one way.
struct Support {
  std::string_view route;
  DTypeSet dtypes;
};

std::string_view first_route(const OpdockOpDef& def, Device device, DType dtype, TensorLayout layout) {
  const std::vector<CandidateInfo> candidates = explain(def.name, device, dtype, layout);
  if (!candidates.empty() && candidates.front().rank == 0) return route_name(candidates.front().route);
  return device.is_meta() ? "inferred" : "missing";
}

std::vector<Support> support_of(const OpdockOpDef& def, Device device, TensorLayout layout) {
  const bool composite = (def.flags & OPDOCK_OP_COMPOSITE) != 0;
  const DTypeSet accepted = composite && def.dtypes == 0 ? dtypes::all : DTypeSet(def.dtypes);
  std::vector<Support> support;
  for (const DType dtype : cases::members(accepted)) {
    const std::string_view route = first_route(def, device, dtype, layout);
    const auto known = std::ranges::find(support, route, &Support::route);
    Support& same = known != support.end() ? *known : support.emplace_back(route);
    same.dtypes = same.dtypes | dtype;
  }
  constexpr std::array<std::string_view, 3> kBestFirst{"native", "widened", "decomposed"};
  std::ranges::stable_sort(support, {}, [&](const Support& each) { return std::ranges::find(kBestFirst, each.route); });
  return support;
}

/// With whole groups by their names in op definitions.
std::string describe_dtypes(DTypeSet set) {
  constexpr std::array<std::pair<std::string_view, DTypeSet>, 4> kGroups{{{"all", dtypes::all},
                                                                          {"integer", dtypes::integer},
                                                                          {"floating", dtypes::floating},
                                                                          {"complex", dtypes::complex}}};
  Words names;
  for (const DType dtype : cases::members(set)) {
    const auto* group = std::ranges::find_if(
        kGroups, [&](const auto& named) { return named.second.contains(dtype) && named.second.without(set).empty(); });
    const std::string_view word = group != kGroups.end() ? group->first : name(dtype);
    if (names.empty() || names.back() != word) names.emplace_back(word);
  }
  return join(names);
}

Json support_as_json(const OpdockOpDef& def, Device device, TensorLayout layout) {
  Json support = Json::object();
  for (const auto& [route, served] : support_of(def, device, layout)) {
    for (const DType dtype : cases::members(served)) support[route].push_back(name(dtype));
  }
  return support;
}

Json op_as_json(const OpdockOpDef& def, Device device) {
  Json layouts = Json::object();
  for (const TensorLayout layout : layouts_of(def)) layouts[name_of(layout)] = support_as_json(def, device, layout);
  return {{"name", def.name},
          {"signature", def.signature},
          {"doc", def.doc != nullptr ? def.doc : ""},
          {"aliases", words_of(def.aliases)},
          {"elementwise", (def.flags & OPDOCK_OP_ELEMENTWISE) != 0},
          {"collective", (def.flags & OPDOCK_OP_COLLECTIVE) != 0},
          {"primitive", def.decompose == nullptr},
          {"support", layouts.front()},
          {"layouts", layouts}};
}

void print_op(const OpdockOpDef& def, Device device, bool with_doc) {
  std::cout << def.name << def.signature << '\n';
  if (with_doc && def.doc != nullptr) std::cout << "    " << def.doc << '\n';
  if (const Words aliases = words_of(def.aliases); !aliases.empty())
    std::cout << "    aliases: " << join(aliases) << '\n';
  if (def.replacement != nullptr) std::cout << "    deprecated: use " << def.replacement << '\n';
  for (const TensorLayout layout : layouts_of(def)) {
    const std::string kind = layout == TensorLayout::strided ? "" : to_text(layout, ", ");
    for (const auto& [route, served] : support_of(def, device, layout)) {
      std::cout << "    " << kind << route << ": " << describe_dtypes(served) << '\n';
    }
  }
}

class OpsCommand final : public Command {
 public:
  Syntax syntax() override {
    return {.name = "ops",
            .summary = "List the ops, and how a device serves each",
            .options = {{"PATTERN", &pattern_, "Part of a name, or a whole one with * and ?; adds the descriptions"},
                        {"--device", &device_, "The device to report on", "D"},
                        json_option(json_)}};
  }

  int run() override {
    const Device device(device_.c_str());
    std::vector<const OpdockOpDef*> matching;
    for (const OpdockOp* op : list_ops()) {
      if (is_wanted(*opdock_api->op_def(op))) matching.push_back(opdock_api->op_def(op));
    }
    if (matching.empty()) fail<ValueError>("no op matches '", pattern_, "'", suggest_op(pattern_));

    if (json_) {
      Json report = Json::array();
      for (const OpdockOpDef* def : matching) report.push_back(op_as_json(*def, device));
      print_json(report);
    } else {
      for (const OpdockOpDef* def : matching) print_op(*def, device, !pattern_.empty());
    }
    return 0;
  }

 private:
  bool is_wanted(const OpdockOpDef& def) const {
    const std::string glob = pattern_.find_first_of("*?[") != std::string::npos ? pattern_ : "*" + pattern_ + "*";
    const auto matches = [&](const std::string& name) { return checker::matches(glob, name); };
    return matches(def.name) || std::ranges::any_of(words_of(def.aliases), matches);
  }

  std::string pattern_;
  std::string device_ = "cpu";
  bool json_ = false;
};

const Registration<OpsCommand> kOpsCommand;

}  // namespace
}  // namespace opdock::cli
