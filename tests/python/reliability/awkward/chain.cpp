// With CHAIN_ENDS_IN=OP in the environment, adds many ops, each of which says that it uses the next, and the last OP.
#include <array>
#include <cstdlib>
#include <deque>
#include <opdock/plugin.hpp>
#include <string>

namespace {

constexpr int kLinks = 20'000;

struct Link {
  std::string name;
  std::array<const char*, 2> uses{};
};

OpdockStatus negate(const OpdockValue* args, OpdockValue* results) {
  const OpdockOp* neg = nullptr;
  const OpdockStatus found = opdock_api->find_op("neg", &neg);
  return found != OPDOCK_OK ? found : opdock_api->call(neg, args, 1, results);
}

}  // namespace

OPDOCK_REGISTER(registrar) {
  const char* end = std::getenv("CHAIN_ENDS_IN");
  if (end == nullptr) return;
  static std::deque<Link> links;
  static OpdockArgDef tensor{};
  tensor.struct_size = sizeof tensor;
  tensor.type = OPDOCK_TYPE_TENSOR;
  tensor.name = "input";
  OpdockOpDef def{};
  def.struct_size = sizeof def;
  def.flags = OPDOCK_OP_ELEMENTWISE;
  def.signature = def.doc = "(Tensor input) -> Tensor";
  def.args = def.results = &tensor;
  def.arg_count = def.result_count = def.cost = 1;
  def.dtypes = OPDOCK_DTYPE_BIT(OPDOCK_FLOAT32);
  def.decompose = negate;
  for (int index = 0; index < kLinks; ++index) links.push_back({.name = opdock::to_text("awkward::link", index)});
  for (int index = 0; index < kLinks; ++index) {
    links[index].uses[0] = index + 1 < kLinks ? links[index + 1].name.c_str() : end;
    def.name = def.schema = links[index].name.c_str();
    def.uses = links[index].uses.data();
    registrar.add_op(def);
  }
}
