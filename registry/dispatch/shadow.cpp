#include "dispatch/shadow.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <complex>
#include <opdock/limits.hpp>
#include <optional>
#include <span>
#include <string>

#include "dispatch/copies.hpp"
#include "dispatch/host_call.hpp"
#include "support/environment.hpp"
#include "support/messages.hpp"

namespace opdock::core {
namespace {

using Complex = std::complex<double>;

/// The elements in row-major order on the CPU: integers as int64, which keeps them exact, and the rest as complex.
template <class T>
class Elements {
 public:
  explicit Elements(const Tensor& tensor) : copy_(allocate_tensor(tensor.shape(), dtype_of<T>, kCpu)) {
    copy_into(copy_, Value(tensor));
  }
  std::span<const T> all() const { return {copy_.data<T>(), static_cast<std::size_t>(copy_.numel())}; }

 private:
  Tensor copy_;
};

double finite_magnitude(Complex value) { return std::isfinite(std::abs(value)) ? std::abs(value) : 0; }

/// The size of the terms that may have cancelled in an element: its share of the first tensor and, where it mixes
/// many elements, the largest result.
double scale_of_terms(const OpdockOp& op, const OpdockValue* args, std::span<const Complex> expected) {
  double scale = 0;
  if (op.tensor_args != 0) {
    for_each_tensor(args[std::countr_zero(op.tensor_args)], [&](const Tensor& tensor) {
      const Elements<Complex> terms(tensor.is_sparse() ? tensor.values() : tensor);
      for (const Complex term : terms.all()) scale += finite_magnitude(term) / static_cast<double>(expected.size());
    });
  }
  if (op.is(OPDOCK_OP_ELEMENTWISE)) return scale;
  for (const Complex value : expected) scale = std::max(scale, finite_magnitude(value));
  return scale;
}

template <class T, class Agree>
std::optional<std::string> describe_difference(IntSpan shape, std::span<const T> actual, std::span<const T> expected,
                                               Agree agree) {
  const auto [got, wanted] = std::ranges::mismatch(actual, expected, agree);
  if (got == actual.end()) return std::nullopt;
  Dims index(shape);
  std::int64_t position = got - actual.begin();
  for (int dim = shape.rank() - 1; dim >= 0; position /= shape[dim--]) index[dim] = position % shape[dim];
  const auto shown = [](T value) { return std::imag(value) == 0 ? Scalar(std::real(value)) : Scalar(value); };
  if constexpr (std::is_integral_v<T>) {
    return to_text("element ", IntSpan(index), " is ", *got, ", and ", *wanted, " on the CPU");
  } else {
    return to_text("element ", IntSpan(index), " is ", shown(*got), ", and ", shown(*wanted), " on the CPU");
  }
}

std::optional<std::string> compare(const OpdockOp& op, const OpdockValue* args, const Tensor& actual,
                                   const Tensor& reference) {
  const Tensor expected = allocate_tensor(actual.shape(), actual.dtype(), kCpu);  // `out=` may be of another dtype
  copy_into(expected, Value(reference));
  if (category(actual.dtype()) < Category::floating) {
    return describe_difference(actual.shape(), Elements<std::int64_t>(actual).all(),
                               Elements<std::int64_t>(expected).all(), std::equal_to());
  }
  const Elements<Complex> wanted(expected);
  const auto slack_of = [](DType dtype) { return limits_of(dtype).epsilon * (is_half(dtype) ? 2 : 64); };
  const double slack = std::max(slack_of(actual.dtype()), slack_of(reference.dtype()));
  const double scale = scale_of_terms(op, args, wanted.all());
  return describe_difference(actual.shape(), Elements<Complex>(actual).all(), wanted.all(), [&](Complex a, Complex b) {
    const auto same = [](double x, double y) { return x == y || (std::isnan(x) && std::isnan(y)); };
    return (same(a.real(), b.real()) && same(a.imag(), b.imag())) ||
           std::abs(a - b) <= slack * (finite_magnitude(b) + scale);
  });
}

std::string describe_tensors(const Call& call) {
  std::string text;
  for_each_bit(call.op.tensor_args, [&](int index) {
    for_each_tensor(call.args[index], [&](const Tensor& tensor) {
      text += to_text(text.empty() ? "" : ", ", call.op.args[index].name, ": ", tensor.dtype(), tensor.shape());
      if (tensor.is_sparse()) {
        text += to_text(" ", tensor.layout());
      } else if (!tensor.is_contiguous()) {
        text += to_text(" with strides ", tensor.strides());
      }
    });
  });
  return text;
}

}  // namespace

bool is_shadowing() {
  static const bool shadowing = is_switched_on("OPDOCK_SHADOW");
  return shadowing;
}

bool serve_with_shadow(Call& call, const Candidate& candidate) {
  static constinit std::atomic<std::int64_t> calls = 0;
  static constinit std::atomic_flag any_differed;
  if (call.op.differed_in_shadow.test()) return serve(call, candidate);

  HostCall shadow(call);
  if (!serve(call, candidate)) return false;
  const std::int64_t number = ++calls;
  // An op that only this device has cannot be compared, and that must not fail the host's call.
  if (guard([&] { shadow.run(); }) != OPDOCK_OK) return true;
  shadow.for_each_output([&](const Tensor& actual, const Tensor& reference) {
    const std::optional<std::string> difference = compare(call.op, shadow.args(), actual, reference);
    if (!difference || call.op.differed_in_shadow.test_and_set()) return;
    warn(to_text("shadow: ", any_differed.test_and_set() ? "another op" : "the first op", " that differs is ",
                 call.op.name, "(", describe_tensors(call), ") on ", call.device, ", by the plugin '",
                 candidate.kernel->plugin->manifest.name, "' in kernel call ", number, ": ", *difference));
  });
  return true;
}

}  // namespace opdock::core
