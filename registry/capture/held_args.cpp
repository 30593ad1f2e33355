#include "capture/held_args.hpp"

#include <algorithm>
#include <forward_list>
#include <opdock/sparse.hpp>
#include <string>
#include <utility>

#include "dispatch/arguments.hpp"

namespace opdock::core {

struct HeldArgs::Owned {
  std::forward_list<std::vector<std::int64_t>> integers;
  std::forward_list<std::vector<double>> reals;
  std::forward_list<std::string> strings;
  std::vector<Generator> generators;
};

HeldArgs::HeldArgs(std::span<const OpdockValue> values) : values_(values.begin(), values.end()) {
  const auto owned = [&]() -> Owned& { return owned_ != nullptr ? *owned_ : *(owned_ = std::make_shared<Owned>()); };
  for (OpdockValue& value : values_) {
    for_each_tensor(value, [&](const Tensor& tensor) {
      if (tensor.is_sparse()) {
        sparse_.push_back({tensor_count_, tensor.layout(), {tensor.shape().begin(), tensor.shape().end()}});
      }
      for_each_part(tensor, [&](const Tensor&) { ++tensor_count_; });
    });
    auto& held = value.as;
    switch (value.kind) {
      case OPDOCK_VALUE_TENSOR: held.tensor = nullptr; break;
      case OPDOCK_VALUE_TENSORS: held.tensors = nullptr; break;
      case OPDOCK_VALUE_INTS: {
        // The spare item keeps the pointer of an empty list from being null.
        auto& list = owned().integers.emplace_front(value.count + 1);
        std::copy_n(held.integers, value.count, list.begin());
        held.integers = list.data();
        break;
      }
      case OPDOCK_VALUE_REALS:
        held.reals = owned().reals.emplace_front(held.reals, held.reals + value.count).data();
        break;
      case OPDOCK_VALUE_STRING: held.string = owned().strings.emplace_front(held.string).c_str(); break;
      case OPDOCK_VALUE_GENERATOR: owned().generators.push_back(Generator::share(held.generator)); break;
      default: break;
    }
  }
}

BoundArgs::BoundArgs(const HeldArgs& held, std::span<const Tensor> tensors) {
  if (held.has_sparse()) [[unlikely]] {
    assemble(held, tensors);
    tensors = whole_;
  }
  const auto* next = reinterpret_cast<OpdockTensor* const*>(tensors.data());
  OpdockValue* value = values_.data();
  for (const OpdockValue& given : held.values_) {
    *value = given;
    if (given.kind == OPDOCK_VALUE_TENSOR) value->as.tensor = *next++;
    if (given.kind == OPDOCK_VALUE_TENSORS) value->as.tensors = std::exchange(next, next + given.count);
    ++value;
  }
}

void BoundArgs::assemble(const HeldArgs& held, std::span<const Tensor> parts) {
  auto form = held.sparse_.begin();
  for (std::size_t index = 0; index < held.tensor_count_;) {
    if (form == held.sparse_.end() || form->first_part != index) {
      whole_.push_back(parts[index++]);
    } else if (const IntSpan shape = form->shape; form++->layout == TensorLayout::csr) {
      whole_.push_back(assemble_csr(parts[index], parts[index + 1], parts[index + 2], shape));
      index += 3;
    } else {
      whole_.push_back(assemble_coo(parts[index], parts[index + 1], shape));
      index += 2;
    }
  }
}

}  // namespace opdock::core
