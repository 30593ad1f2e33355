// `opdock explain`: the kernel that an op gets, and why each other candidate lost.
#include <iostream>

#include "command.hpp"
#include "lookup.hpp"
#include "report.hpp"

namespace opdock::cli {
namespace {

bool is_kernel(const CandidateInfo& candidate) {
  return candidate.route == CandidateInfo::Route::kernel || candidate.route == CandidateInfo::Route::widened;
}

std::string verdict_on(const CandidateInfo& candidate) {
  if (candidate.rank < 0) return "never";
  return candidate.rank == 0 ? "chosen" : "next";
}

Json candidate_as_json(const CandidateInfo& candidate) {
  return {{"rank", candidate.rank < 0 ? Json() : Json(candidate.rank)},
          {"route", route_name(candidate.route)},
          {"plugin", candidate.plugin},
          {"variant", candidate.variant},
          {"priority", is_kernel(candidate) ? Json(candidate.priority) : Json()},
          {"dtype", name(candidate.dtype)},
          {"reason", candidate.reason}};
}

void print_candidates(const OpdockOpDef& def, const std::vector<CandidateInfo>& candidates) {
  std::vector<Words> rows;
  for (const CandidateInfo& candidate : candidates) {
    const Words uses = words_of(def.uses);
    std::string detail = uses.empty() ? "needs no kernel" : "calls " + join(uses);
    if (is_kernel(candidate)) {
      detail = to_text(candidate.variant, candidate.variant.empty() ? "" : ", ", "priority ", candidate.priority);
    }
    rows.push_back({verdict_on(candidate), candidate.plugin, to_text(route_name(candidate.route)),
                    to_text(candidate.dtype), detail});
    if (!candidate.reason.empty()) rows.push_back({candidate.reason});
  }
  print_table(rows);
}

class ExplainCommand final : public Command {
 public:
  Syntax syntax() override {
    return {
        .name = "explain",
        .summary = "Show the kernel that an op gets, and why each other candidate lost",
        .options = {{.names = "OP", .target = &op_, .help = "An op, or one overload as OP.LABEL", .required = true},
                    {"--device", &device_, "The operands' device", "D"},
                    {"--dtype", &dtype_, "The operands' dtype", "T"},
                    {"--layout", &layout_, "That of the first sparse operand, csr or coo; it picks the overload", "L"},
                    json_option(json_)}};
  }

  int run() override {
    const OpdockOpDef& named = *opdock_api->op_def(op_named(op_));
    const TensorLayout layout = layout_.empty() ? layouts_of(named).front() : parse_layout(layout_);
    const OpdockOpDef& def = *opdock_api->op_def(op_named(overload_for(named.name, layout)));
    const Device device(device_.c_str());
    const DType dtype = dtype_named(dtype_);
    const std::vector<CandidateInfo> candidates = explain(def.name, device, dtype, layout);

    if (json_) {
      Json report{{"op", def.name},
                  {"device", to_text(device)},
                  {"dtype", name(dtype)},
                  {"layout", name_of(layout)},
                  {"candidates", Json::array()}};
      for (const CandidateInfo& candidate : candidates) report["candidates"].push_back(candidate_as_json(candidate));
      print_json(report);
      return 0;
    }
    const std::string kind = layout == TensorLayout::strided ? "" : to_text(layout, " ");
    std::cout << def.name << def.signature << '\n' << to_text("for ", kind, dtype, " on ", device, ":\n");
    if (candidates.empty() || candidates.front().rank != 0) {
      std::cout << (device.is_meta() ? "only shapes are inferred, which takes no kernel\n" : "nothing serves it\n");
    }
    print_candidates(def, candidates);
    return 0;
  }

 private:
  std::string op_;
  std::string device_ = "cpu";
  std::string dtype_ = "float32";
  std::string layout_;
  bool json_ = false;
};

const Registration<ExplainCommand> kExplainCommand;

}  // namespace
}  // namespace opdock::cli
