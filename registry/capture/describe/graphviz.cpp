// A plan as a Graphviz graph: a box per step, and an arrow per tensor that it reads.
#include <opdock/error.hpp>

#include "capture/describe/wording.hpp"

namespace opdock::core {
namespace {

/// In a label, Graphviz gives a meaning to backslashes, and also to HTML's entities.
std::string as_label(std::string_view text) {
  std::string label = "\"";
  for (const char character : text) {
    switch (character) {
      case '\n': label += "\\n"; break;
      case '&': label += "&amp;"; break;
      case '"':
      case '\\': label += '\\'; [[fallthrough]];
      default: label += character;
    }
  }
  return label + '"';
}

const char* colour_of(const Step& step) {
  if (step.kind == StepKind::fused) return "#cfe8cf";
  if (step.kind == StepKind::dispatch) return "#f8d7c4";
  return step.kind == StepKind::copy ? "#eeeeee" : "#dbe7f6";
}

class Drawing {
 public:
  explicit Drawing(const Graph& graph) : graph_(graph), wording_(graph), sources_(graph.storages.size()) {}

  std::string draw(const std::string& title) {
    text_ = to_text("digraph plan {\n  label=", as_label(title), ";\n  labelloc=t;\n");
    text_ += "  node [shape=box, style=\"rounded,filled\", fillcolor=white];\n";
    for (const Use& input : graph_.input_uses) source_of(input);
    for (std::size_t index = 0; index < graph_.steps.size(); ++index)
      add_step(to_text("step", index), graph_.steps[index]);
    for (std::size_t index = 0; index < graph_.result_uses.size(); ++index) {
      const std::string id = to_text("returned", index);
      add_node(id, to_text("returned ", index), "shape=ellipse, peripheries=2");
      add_arrow(graph_.result_uses[index], id, "");
    }
    return text_ + "}\n";
  }

 private:
  void add_node(const std::string& id, const std::string& label, const std::string& look) {
    text_ += to_text("  ", id, " [label=", as_label(label), ", ", look, "];\n");
  }

  /// The step that wrote its storage last, or else a node for the storage itself.
  const std::string& source_of(const Use& use) {
    std::string& source = sources_[use.storage];
    if (source.empty()) {
      source = wording_.name_of(use.storage);
      add_node(source, source, graph_.storages[use.storage].home == Home::input ? "shape=ellipse" : "shape=plaintext");
    }
    return source;
  }

  void add_arrow(const Use& use, const std::string& to, const char* look) {
    const std::string& from = source_of(use);
    text_ += to_text("  ", from, " -> ", to, " [label=", as_label(describe_type(use.view)), look, "];\n");
  }

  void add_step(const std::string& id, const Step& step) {
    const std::string server = describe_server(step);
    const std::string label = wording_.describe_call(step, false) + (server.empty() ? "" : "\n" + server);
    add_node(id, label, to_text("fillcolor=\"", colour_of(step), "\""));
    for (const Use& use : shown_uses(step)) {
      const bool writes_into = !sources_[use.storage].empty() || !graph_.storages[use.storage].is_made_by_replay();
      if (use.reads || writes_into) add_arrow(use, id, use.writes ? ", style=dashed" : "");
    }
    for (const Use& use : shown_uses(step)) {
      if (use.writes) sources_[use.storage] = id;
    }
  }

  const Graph& graph_;
  Wording wording_;
  std::vector<std::string> sources_;  ///< per storage, the node that has its contents so far
  std::string text_;
};

}  // namespace

std::string draw(const Graph& graph, const std::string& title) { return Drawing(graph).draw(title); }

}  // namespace opdock::core
