#include "scenarios.hpp"

#include <dlpack/dlpack.h>

#include <opdock/caches.hpp>
#include <opdock/opdock.hpp>
#include <string>

namespace opdock::test {
namespace {

namespace fs = std::filesystem;
using Folder = const fs::path&;

/// Small whole numbers, so that every route gives the same bits.
Tensor numbers(IntSpan shape) {
  return reshape(remainder(arange(static_cast<double>(count_elements(shape))), 7), shape);
}

Tensor call_by_name(const char* name, const Tensor& input) {
  const OpdockOp* op = nullptr;
  check(opdock_api->find_op(name, &op));
  const OpdockValue argument = Operand(input);
  OpdockValue result{};
  check(opdock_api->call(op, &argument, 1, &result));
  return Tensor::adopt(result.as.tensor);
}

Device start_npu() {
  load_plugin("examples/libopdock_npu.so");
  set_cache_limit("npu", 0);
  return "npu";
}

Tensor layer(const Tensor& x, const Tensor& weight) { return softmax(relu(matmul(x, weight) + 1) * 2, -1); }

Action first_call(Folder /*folder*/) {
  return [] { return ones({3}) + 2; };
}

Action discovery(Folder folder) {
  fs::copy_file("tests/plugins/libopdock_lab.so", folder / "lab.so", fs::copy_options::skip_existing);
  return [x = numbers({4}), place = folder.string()] {
    discover_plugins(place);
    return call_by_name("lab::swish", x) + std::ssize(plugins());
  };
}

Action load_and_unload(Folder /*folder*/) {
  return [x = numbers({4})] {
    load_plugin("tests/plugins/libopdock_lab.so");
    unload_plugin("lab");
    load_plugin("tests/plugins/libopdock_lab.so");
    return call_by_name("lab::swish", x);
  };
}

/// The old build must go on serving until the new one does.
Action reload(Folder folder) {
  const std::string file = folder / "lab.so";
  const auto build = [&] {
    fs::remove(file);
    fs::copy_file("tests/plugins/libopdock_lab.so", file);
  };
  build();
  load_plugin(file);
  call_by_name("lab::swish", numbers({4}));
  build();
  return [x = numbers({4}), file] {
    const OpdockStatus status = opdock_api->load_plugin(file.c_str());
    const Tensor result = call_by_name("lab::swish", x);
    check(status);
    return result;
  };
}

Action load_device(Folder /*folder*/) {
  return [x = numbers({4})] { return to(to(x, start_npu()), kCpu); };
}

Action elementwise(Folder /*folder*/) {
  return [x = numbers({5, 6})] { return exp(x + x) * to(select(x, 0, 1), DType::int32); };
}

Action staged(Folder /*folder*/) {
  return [x = numbers({6, 6})] {
    const Tensor target = clone(x);
    add_out(target, transpose(target, 0, 1), target);
    return cumsum(to(transpose(target, 0, 1), DType::float16), 1);
  };
}

Action decomposed_and_composite(Folder /*folder*/) {
  load_plugin("tests/plugins/libopdock_lab.so");
  return [x = numbers({4, 6})] { return tile(nonzero(call_by_name("lab::shift", x) - 2), {2, 1}); };
}

Action wrong_call(Folder /*folder*/) {
  return [x = numbers({4, 6}), y = numbers({5})] {
    try {
      return x + y;
    } catch (const ValueError&) {
      return x;
    }
  };
}

Action sparse(Folder /*folder*/) {
  return [x = numbers({6, 6})] { return matmul(to_sparse_csr(x), x) + to_dense(to_sparse_coo(x) + to_sparse_coo(x)); };
}

Action threaded(Folder /*folder*/) {
  return [x = numbers({64, 2048}), images = numbers({2, 4, 40, 40}), filters = numbers({8, 4, 3, 3})] {
    const Tensor sorted = std::get<0>(sort(transpose(x, 0, 1) + to(transpose(x, 0, 1), DType::float64), 0));
    return sum(matmul(transpose(sorted, 0, 1), sorted)) + sum(conv2d(images, filters)) + sum(std::get<0>(topk(x, 90)));
  };
}

/// On a processor without bfloat16 products, the cpu plugin serves it.
Action onednn(Folder /*folder*/) {
  return [x = numbers({1, 32, 26, 26}), weight = numbers({32, 32, 3, 3})] { return conv2d(x, weight); };
}

Action bfloat16_product(Folder /*folder*/) {
  return [x = to(numbers({128, 128}), DType::bfloat16)] { return matmul(x, x); };
}

Action files(Folder folder) {
  return [x = numbers({4, 6}), npy = (folder / "a.npy").string(), many = (folder / "a.safetensors").string()] {
    save_tensor(npy, transpose(x, 0, 1));
    save_tensors(many, {{"a name that is not short", x}, {"y", x}});
    return matmul(load_tensors(many).at("y") + map_tensor(many, "y"), load_tensor(npy));
  };
}

Action dlpack_and_generators(Folder /*folder*/) {
  return [x = numbers({4, 6})] {
    DLManagedTensorVersioned* const managed = to_dlpack(x);
    OpdockTensor* shared = nullptr;
    const OpdockStatus status = opdock_api->from_dlpack(managed, &shared);
    if (status != OPDOCK_OK) managed->deleter(managed);
    check(status);
    const Tensor imported = Tensor::adopt(shared);
    return normal_(clone(imported), 0, 1, Generator(5));
  };
}

Action capturing(Folder /*folder*/) {
  return [x = numbers({4, 6}), weight = numbers({6, 6})] {
    const auto plan = capture({.constants = {weight}}, [&](const Tensor& in) { return layer(in, weight + 1); }, x);
    return plan(x) + std::ssize(plan.to_string()) + std::ssize(plan.to_graphviz());
  };
}

Action replaying(Folder /*folder*/) {
  const Tensor x = numbers({4, 6});
  const Tensor weight = numbers({6, 6});
  return [x, plan = capture([&](const Tensor& in) { return layer(in, weight); }, x)] {
    empty_caches();
    return plan(x) + plan(x);
  };
}

Action tracing(Folder folder) {
  return [x = numbers({4, 4}), file = (folder / "trace.json").string()] {
    Trace trace;
    const Tensor result = layer(x, x);
    trace.stop();
    trace.save(file);
    std::ignore = trace.summary();
    std::ignore = trace.rows();
    return result;
  };
}

Action device_and_fallback(Folder /*folder*/) {
  return [x = numbers({4, 4}), npu = start_npu()] {
    const Tensor there = to(x, npu);
    return to(cumsum(transpose(layer(there, there), 0, 1), 1), kCpu);
  };
}

Action streams_and_events(Folder /*folder*/) {
  return [x = numbers({4, 4}), npu = start_npu()] {
    const Tensor there = to(x, npu);
    const Tensor pinned = empty_pinned({4, 4}, DType::float32, npu);
    const Stream side(npu);
    const StreamScope scope(side);
    copy_async(pinned, there + there);
    Event(side.get()).synchronize();
    side.synchronize();
    return clone(pinned);
  };
}

Action device_plan(Folder /*folder*/) {
  return [x = to(numbers({4, 4}), start_npu())] {
    const auto plan = capture([&](const Tensor& in) { return layer(in, x); }, x);
    return to(plan(x) + plan(x), kCpu);
  };
}

}  // namespace

std::vector<Scenario> scenarios() {
  using enum Scenario::Kind;
  return {{"first_call", loader, first_call},
          {"discovery", loader, discovery},
          {"load_and_unload", loader, load_and_unload},
          {"reload", loader, reload},
          {"load_device", loader, load_device},
          {"elementwise", host, elementwise},
          {"staged", host, staged},
          {"decomposed_and_composite", host, decomposed_and_composite},
          {"wrong_call", host, wrong_call},
          {"sparse", host, sparse},
          {"threaded", host, threaded},
          {"onednn", host, onednn},
          {"bfloat16_product", host, bfloat16_product},
          {"files", host, files},
          {"dlpack_and_generators", host, dlpack_and_generators},
          {"capturing", host, capturing},
          {"replaying", host, replaying},
          {"tracing", host, tracing},
          {"device_and_fallback", device, device_and_fallback},
          {"streams_and_events", device, streams_and_events},
          {"device_plan", device, device_plan}};
}

}  // namespace opdock::test
