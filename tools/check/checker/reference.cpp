#include "checker/reference.hpp"

#include <algorithm>
#include <opdock/promotion.hpp>
#include <opdock/thread_count.hpp>
#include <optional>
#include <string_view>

#include "cases/elements.hpp"
#include "cases/sparse.hpp"
#include "checker/invoke.hpp"

namespace opdock::checker {
namespace {

using cases::Arguments;
using cases::Subject;
using Precision = DType (*)(DType);

bool is_rounded(DType dtype) { return category(dtype) >= Category::floating; }
DType widest(DType dtype) { return category(dtype) == Category::complex ? DType::complex128 : DType::float64; }

/// Rounded as the op would round it, to `own`, and then widened.
Tensor widen(const Tensor& tensor, DType own, Precision precision) {
  return cases::converted(widened(tensor.dtype()) == own ? tensor : cases::converted(tensor, own), precision(own));
}

bool is_operand(const OpdockArgDef& arg) { return arg.type == OPDOCK_TYPE_TENSOR || arg.type == OPDOCK_TYPE_OPERAND; }

DType computing_dtype(const Subject& subject, const Arguments& arguments) {
  Promotion promotion;
  for (std::size_t position = 0; position < arguments.size(); ++position) {
    if (!is_operand(subject.args[position])) continue;
    if (const auto* tensor = std::get_if<Tensor>(&arguments[position])) promotion.add(*tensor);
    if (const auto* number = std::get_if<Scalar>(&arguments[position])) promotion.add(*number);
  }
  return is_rounded(promotion.dtype()) ? widened(promotion.dtype()) : DType::float32;
}

Arguments widen_elementwise(const Subject& subject, Arguments arguments, Precision precision) {
  const DType own = computing_dtype(subject, arguments);
  for (std::size_t position = 0; position < arguments.size(); ++position) {
    const OpdockArgDef& arg = subject.args[position];
    if (const auto* number = std::get_if<Scalar>(&arguments[position])) {
      const Tensor rounded = Tensor::allocate({}, arg.type == OPDOCK_TYPE_FLOAT ? real_part(own) : own);
      const cases::Cursor element(rounded);
      element.set(*number);
      if (arg.type == OPDOCK_TYPE_FLOAT || arg.type == OPDOCK_TYPE_SCALAR) arguments[position] = element.get();
      if (is_operand(arg)) arguments[position] = rounded;
    }
    auto* tensor = std::get_if<Tensor>(&arguments[position]);
    if (tensor != nullptr && is_operand(arg)) *tensor = widen(*tensor, own, precision);
  }
  return arguments;
}

/// An op that is given a dtype converts its first tensor to that, or its `values` if that holds indices.
Arguments widen_general(const Subject& subject, Arguments arguments, DType result, Precision precision) {
  const int dtype_position = subject.find_argument(OPDOCK_TYPE_DTYPE);
  const DType* requested = dtype_position >= 0 ? std::get_if<DType>(&arguments[dtype_position]) : nullptr;
  cases::for_each_tensor(arguments, [&](Tensor& tensor, std::size_t position) {
    const std::string_view name = subject.args[position].name;
    const bool is_converted = position == 0 ? !name.ends_with("indices") : name == "values";
    const DType own = requested != nullptr && is_converted ? *requested : tensor.dtype();
    tensor = is_rounded(own) ? widen(tensor, own, precision) : cases::dense_copy(tensor);
  });
  if (dtype_position >= 0) arguments[dtype_position] = precision(result);
  return arguments;
}

/// The core passes such a call on to the overload for dense tensors.
OpdockStatus call_densified(const OpdockOp* op, const OpdockValue* args, std::int32_t count, OpdockValue* results) {
  return guard([&] {
    std::vector<Tensor> dense(count);
    std::vector<OpdockValue> values(args, args + count);
    for (int index = 0; index < count; ++index) {
      if (args[index].kind != OPDOCK_VALUE_TENSOR) continue;
      values[index] = Value(dense[index] = cases::densified(read<Tensor>(args[index])));
    }
    return opdock_api->call(op, values.data(), count, results);
  });
}

bool has_dense_twin(const Subject& subject) {
  return is_overload_by_layout(*subject.def) && !subject.is(OPDOCK_OP_COMPOSITE) && !subject.bound.is_exact();
}

class Referee {
 public:
  Referee(const Share& share, const cases::Case& posed, Entry entry)
      : subject_(*posed.subject), arguments_(posed.originals), entry_(entry) {
    choose_device(subject_.op, arguments_, kCpu);
    if (overrides_cpu(share)) withdrawal_.emplace(share.plugin);
    if (subject_.is_random()) one_thread_.emplace(1);
  }

  Expectation expect(bool trusts_own_precision) const {
    const Outcome own = call_with(arguments_, cases::dense_copy);
    Expectation expected{.status = own.status, .error = own.error, .outputs = {}};
    for (const Tensor& whole : own.whole_outputs) {
      for (const Tensor& output : cases::parts_of(whole)) {
        expected.outputs.push_back({.values = output, .dtype = output.dtype(), .is_structure = true});
      }
      expected.outputs.back().is_structure = false;
    }
    const auto rounded = std::ranges::find_if(own.outputs, is_rounded, &Tensor::dtype);
    if (rounded == own.outputs.end() || subject_.bound.is_exact()) return expected;

    // An op need not take float64, and a random one would draw other numbers in it.
    trusts_own_precision |= subject_.is_random();
    if (subject_.is_random() || !refine(expected, rounded->dtype(), widest))
      refine(expected, rounded->dtype(), widened);
    for (std::size_t index = 0; trusts_own_precision && index < own.outputs.size(); ++index) {
      expected.outputs[index].peer = own.outputs[index];
    }
    return expected;
  }

 private:
  Outcome call_with(Arguments arguments, Tensor (*copy)(const Tensor&)) const {
    cases::for_each_tensor(arguments, [&](Tensor& tensor, std::size_t) { tensor = copy(tensor); });
    return invoke(subject_.op, arguments, {}, entry_);
  }

  /// A number that scales terms counts by its magnitude too.
  Arguments with_positive_factors(Arguments arguments) const {
    for (std::size_t position = 0; position < arguments.size(); ++position) {
      auto* number = std::get_if<Scalar>(&arguments[position]);
      if (number != nullptr && subject_.args[position].type == OPDOCK_TYPE_SCALAR) {
        *number = std::abs(number->to<cases::Complex>());
      }
    }
    return arguments;
  }

  bool refine(Expectation& expected, DType result, Precision precision) const {
    const Arguments wide = subject_.is(OPDOCK_OP_ELEMENTWISE) ? widen_elementwise(subject_, arguments_, precision)
                                                              : widen_general(subject_, arguments_, result, precision);
    const Outcome terms = subject_.bound.terms ? call_with(with_positive_factors(wide), cases::magnitudes) : Outcome();
    const Outcome precise = invoke(subject_.op, wide, {}, entry_);
    if (precise.outputs.size() != expected.outputs.size()) return false;
    for (std::size_t index = 0; index < precise.outputs.size(); ++index) {
      cases::Reference& reference = expected.outputs[index];
      if (!is_rounded(reference.dtype)) continue;
      reference.values = precise.outputs[index];
      if (index < terms.outputs.size()) reference.terms = terms.outputs[index];
      if (reference.values.dtype() == widened(reference.dtype)) reference.slack = 2;
    }
    return true;
  }

  const Subject& subject_;
  Arguments arguments_;
  Entry entry_;
  std::optional<Withdrawal> withdrawal_;
  std::optional<ThreadCount> one_thread_;
};

}  // namespace

Authority authority_for(const Share& share) {
  const OpdockOpDef& def = share.def();
  if (cases::is_outside(def) && def.decompose != nullptr) return Authority::decomposition;
  return !share.device.is_cpu() || overrides_cpu(share) ? Authority::cpu : Authority::itself;
}

Expectation expect(const Share& share, const cases::Case& posed, bool trusts_own_precision, bool is_plain) {
  const Authority authority = authority_for(share);
  if (authority == Authority::itself && is_plain && has_dense_twin(*posed.subject)) {
    Expectation by_dense = Referee(share, posed, call_densified).expect(/*trusts_own_precision=*/true);
    if (by_dense.status == OPDOCK_OK) return by_dense;
  }
  const Entry entry = authority == Authority::decomposition ? opdock_api->call_decomposition : opdock_api->call;
  return Referee(share, posed, entry).expect(trusts_own_precision);
}

}  // namespace opdock::checker
