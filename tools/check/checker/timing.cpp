#include "checker/timing.hpp"

#include <algorithm>
#include <chrono>
#include <opdock/accelerators.hpp>

#include "cases/describe.hpp"
#include "checker/invoke.hpp"

namespace opdock::checker {
namespace {

constexpr double kShortestRoundSeconds = 1e-3;
constexpr int kTimedRounds = 5;
/// Further rounds are not worth more waiting than this.
constexpr double kPatienceSeconds = 0.2;
/// How many times its largest tensor a sum of products may cost.
constexpr std::int64_t kTimedDepth = 64;

/// The best round's time for one call. A round queues its calls, and then waits for them all.
double time_call(const OpdockOp* op, const Placement& placed, Device device, Entry entry) {
  std::vector<OpdockValue> values(placed.arguments().size());
  std::ranges::transform(placed.arguments(), values.begin(), cases::to_value);
  std::vector<OpdockValue> slots(opdock_api->op_def(op)->result_count);
  for (std::size_t index = 0; index < placed.outs().size(); ++index) slots[index] = Value(placed.outs()[index]);

  const auto time_round = [&, args = values.data(), count = static_cast<int>(values.size()), results = slots.data(),
                           returns = placed.outs().empty()](std::int64_t calls) {
    const auto start = std::chrono::steady_clock::now();
    for (std::int64_t call = 0; call < calls; ++call) {
      if (const OpdockStatus status = entry(op, args, count, results); status != OPDOCK_OK) check(status);
      if (returns) std::ranges::for_each(slots, [](OpdockValue& slot) { opdock_api->value_release(&slot); });
    }
    synchronize(device);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  std::int64_t calls = 1;
  double best = time_round(calls);
  while (best < kShortestRoundSeconds) best = time_round(calls *= 2);
  for (int round = 1; round < kTimedRounds && best * (round - 1) < kPatienceSeconds; ++round) {
    best = std::min(best, time_round(calls));
  }
  return best / static_cast<double>(calls);
}

/// An op's own plugin is timed against its decomposition.
std::optional<double> time_on_cpu(const Share& share, const cases::Case& posed) {
  std::optional<Withdrawal> withdrawal;
  if (overrides_cpu(share)) withdrawal.emplace(share.plugin);
  const bool is_own_kernel = share.device.is_cpu() && !withdrawal;
  if (is_own_kernel && !share.defines_op) return std::nullopt;
  const Entry entry = is_own_kernel ? opdock_api->call_decomposition : opdock_api->call;
  const Placement placed(posed, kCpu);
  if (!invoke(share.op, placed.arguments(), placed.outs(), entry).succeeded()) return std::nullopt;
  return time_call(share.op, placed, kCpu, entry);
}

std::string describe_briefly(const cases::Case& posed) {
  std::string text;
  cases::for_each_tensor(posed.arguments,
                         [&](const Tensor& tensor, std::size_t) { text += to_text(" ", tensor.shape()); });
  for (std::size_t position = 0; position < posed.arguments.size(); ++position) {
    const cases::Argument& argument = posed.arguments[position];
    if (std::holds_alternative<Tensor>(argument) || std::holds_alternative<std::vector<Tensor>>(argument)) continue;
    const std::string value = cases::describe(argument);
    if (!value.empty()) text += to_text(" ", posed.subject->args[position].name, "=", value);
  }
  return text.erase(0, 1);
}

}  // namespace

std::vector<Timing> time_samples(const Share& share, DType dtype, std::int64_t elements) {
  const cases::Subject subject(share.op);
  const cases::Scale scale{.elements = elements, .work = elements * (subject.bound.terms ? kTimedDepth : 1), .skew = 0};
  std::vector<Timing> timings;
  for (const int sample : subject.valid_samples) {
    if (!subject.samples[sample].timed) continue;
    cases::Random random(0, subject.def->name);
    const cases::Case posed(subject,
                            {.name = "timed",
                             .seed = 0,
                             .sample = sample,
                             .dtype = dtype,
                             .fixed_symbols = subject.samples[sample].draw_symbols(scale, random),
                             .output = subject.is(OPDOCK_OP_HAS_OUT) ? cases::Output::fresh : cases::Output::returned});
    const Placement placed(posed, share.device);
    bool reached = false;
    const Outcome outcome = invoke_watched(share, placed.arguments(), placed.outs(), reached);
    if (outcome.status == OPDOCK_TYPE_ERROR) continue;
    if (!outcome.succeeded()) throw_error(outcome.status, outcome.error);
    Timing& timing =
        timings.emplace_back(Timing{.arguments = describe_briefly(posed), .seconds = {}, .cpu_seconds = {}});
    if (reached) timing.seconds = time_call(share.op, placed, share.device, opdock_api->call);
    timing.cpu_seconds = time_on_cpu(share, posed);
  }
  return timings;
}

}  // namespace opdock::checker
