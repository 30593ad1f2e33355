// A plugin that tests copy under other names. Its manifest's name picks a fault, and with any other name it is sound:
// it has the op NAME::op, and a kernel for neg whose priority is its version, and which gives that number.
#include <dlfcn.h>
#include <opdock/args.h>
#include <opdock/fusion.h>
#include <opdock/plugin.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>
#include <string>

namespace {
OpdockStatus initialise(OpdockRegistrar* to);
}

#define ROOM "                                                                "
OPDOCK_PLUGIN("unruly", "1", ROOM ROOM ROOM, initialise)

namespace {

std::string from_manifest(const char* key) {
  const char* volatile text = opdock_manifest.text;  // It has changed since it was compiled.
  const char* const start = std::strstr(text, key) + std::strlen(key);
  return {start, std::strcspn(start, "\n")};
}

bool is(const char* fault) { return from_manifest("name: ") == fault; }

/// What any of its functions does, if the name ends in a way of failing.
OpdockStatus misbehave() {
  const std::string name = from_manifest("name: ");
  if (name.ends_with("_throws")) throw std::runtime_error("no licence");
  if (name.ends_with("_throws_int")) throw 7;  // NOLINT(*-exception-baseclass): that is the fault
  if (name.ends_with("_fails")) return opdock_api->fail(OPDOCK_VALUE_ERROR, "no licence");
  if (name.ends_with("_is_silent")) return OPDOCK_VALUE_ERROR;
  if (name.ends_with("_declines")) return OPDOCK_DECLINED;
  return name.ends_with("_gives_99") ? 99 : OPDOCK_OK;
}

bool is_in(const char* part) { return from_manifest("name: ").starts_with(part); }

// NOLINTNEXTLINE(*-throwing-static-initialization, cert-err58-cpp): that is the fault
[[maybe_unused]] const OpdockStatus constructed = is_in("static_") ? misbehave() : OPDOCK_OK;

OpdockStatus run(const OpdockKernelCall* call) {
  std::fill_n(static_cast<float*>(call->results[0]->data), call->results[0]->numel,
              std::stof(from_manifest("version: ")));
  return is_in("run_") ? misbehave() : OPDOCK_OK;
}

OpdockStatus shape(OpdockInference* inference) {
  inference->results[0].ndim = is("rank_of_result") ? 1000 : 0;
  inference->results[0].dtype = is("dtype_of_result") ? 1000 : OPDOCK_FLOAT32;
  inference->results[0].order_like = nullptr;
  return is_in("shape_") ? misbehave() : OPDOCK_OK;
}

OpdockStatus add_op(OpdockRegistrar* to) {
  static const std::string name = from_manifest("name: ") + "::op";
  static const std::string schema = name + "(Tensor input, int extra) -> Tensor";
  static std::array<OpdockArgDef, 3> args{};
  for (OpdockArgDef& arg : args) arg.struct_size = sizeof arg;
  auto& [input, extra, result] = args;
  input.name = "input";
  extra.name = "extra";
  extra.type = OPDOCK_TYPE_INT;
  extra.default_value.kind = OPDOCK_VALUE_INT;
  result.name = "";
  OpdockOpDef op{};
  op.struct_size = sizeof op;
  op.name = name.c_str();
  op.schema = op.signature = op.doc = schema.c_str();
  op.args = &input;
  op.results = &result;
  op.arg_count = 2;
  op.result_count = 1;
  op.dtypes = OPDOCK_DTYPE_BIT(OPDOCK_FLOAT32);
  op.shape = shape;
  if (is_in("composite_")) {
    op.flags = OPDOCK_OP_COMPOSITE;
    op.decompose = [](const OpdockValue* /*args*/, OpdockValue* /*results*/) { return misbehave(); };
  }

  static constexpr std::array<const char*, 2> kChoices{"one", nullptr};
  if (is("op_short")) op.struct_size = 8;
  if (is("op_no_shape")) op.shape = nullptr;
  if (is("op_no_args")) op.args = nullptr;
  if (is("op_arg_count")) op.arg_count = -1;
  if (is("op_result_count")) op.result_count = 1000;
  if (is("op_cost")) op.cost = -1;
  if (is("arg_short")) input.struct_size = 0;
  if (is("arg_type")) extra.type = 99;
  if (is("arg_no_choices") || is("arg_choice")) extra.type = OPDOCK_TYPE_CHOICE;
  if (is("arg_choice")) extra.choices = kChoices.data();
  if (is("arg_choice")) extra.default_value.as.integer = 1;
  if (is("arg_default")) input.default_value.kind = OPDOCK_VALUE_TENSOR;
  if (is("arg_repeat")) extra.repeat = -1;
  if (is("arg_if_none")) extra.if_none = 99;
  if (is("arg_written")) extra.flags = OPDOCK_ARG_WRITTEN;
  if (is("result_type")) result.type = -1;
  if (is("result_no_name")) result.name = nullptr;
  return to->add_op(to, is("op_null") ? nullptr : &op);
}

OpdockStatus add_kernel(OpdockRegistrar* to, const std::string& schema) {
  OpdockKernelDef kernel{};
  kernel.struct_size = is("kernel_short") ? 0 : sizeof kernel;
  kernel.schema = schema.c_str();
  kernel.device = is("kernel_no_device") ? nullptr : "cpu";
  kernel.dtypes = is("kernel_no_dtype") ? 0 : OPDOCK_DTYPE_BIT(OPDOCK_FLOAT32);
  kernel.layout = is("kernel_layout") ? 99 : 0;
  kernel.priority = std::stoi(from_manifest("version: "));
  kernel.run = is("kernel_no_function") || is_in("block_") ? nullptr : run;
  if (is_in("block_"))
    kernel.block = [](const void* const*, void*, int64_t, const OpdockValue*, uint32_t) { return misbehave(); };
  return to->add_kernel(to, is("kernel_null") ? nullptr : &kernel);
}

void add_malformed_others(OpdockRegistrar* to) {
  OpdockDeviceDef device{};
  device.struct_size = is("device_short") ? 4 : sizeof device;
  device.name = "card";
  device.count = is("device_count") ? -1 : 1;
  if (is_in("device_")) to->add_device(to, is("device_null") ? nullptr : &device);
  OpdockFuserDef fuser{};
  fuser.struct_size = is("fuser_short") ? 4 : sizeof fuser;
  fuser.device = "cpu";
  if (is_in("fuser_")) to->add_fuser(to, is("fuser_null") ? nullptr : &fuser);
}

OpdockStatus call_an_op() {
  const OpdockOp* op = nullptr;
  if (const OpdockStatus status = opdock_api->find_op("neg", &op); status != OPDOCK_OK) return status;
  OpdockValue input{.kind = OPDOCK_VALUE_TENSOR, .count = 0, .as = {}};
  OpdockValue result{};
  opdock_api->tensor_empty(nullptr, 0, OPDOCK_FLOAT32, {}, &input.as.tensor);
  const OpdockStatus status = opdock_api->call(op, &input, 1, &result);
  opdock_api->value_release(&input);
  opdock_api->value_release(&result);
  return status;
}

OpdockStatus initialise(OpdockRegistrar* to) {
  add_kernel(to, OPDOCK_SCHEMA_NEG);
  add_op(to);
  add_kernel(to, from_manifest("name: ") + "::op(Tensor input, int extra) -> Tensor");
  add_malformed_others(to);
  Dl_info self{};
  dladdr(&opdock_manifest, &self);
  if (is("loads_itself")) return opdock_api->load_plugin(self.dli_fname);
  if (is("discovers_itself")) return opdock_api->discover_plugins(self.dli_fname);
  if (is("unloads_itself")) return opdock_api->unload_plugin("unloads_itself");
  if (is("calls_an_op")) return call_an_op();
  return is_in("init_") ? misbehave() : OPDOCK_OK;
}

}  // namespace
