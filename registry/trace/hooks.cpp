// Turning calls, steps, copies and waits into spans.
#include <algorithm>
#include <array>

#include "capture/graph.hpp"
#include "device/graph_recorder.hpp"
#include "dispatch/report.hpp"
#include "hooks/capture.hpp"
#include "hooks/trace.hpp"
#include "support/messages.hpp"
#include "trace/details.hpp"

namespace opdock::core {
namespace {

constexpr std::size_t kMostErrorCharacters = 300;

Span* innermost_call() {
  Span* const span = Span::innermost();
  const bool is_call = span != nullptr && (span->label.kind == SpanKind::call || span->label.kind == SpanKind::step);
  return is_call ? span : nullptr;
}

void place(Span& span, Device device, DType dtype) {
  span.set_device(device);
  span.label.dtype = to_c(dtype);
}

/// Whatever its route says, `copy_` may come down to transfers or a fallback.
void reroute_copy(std::int32_t route) {
  Span* const span = innermost_call();
  if (span == nullptr || !span->is_copying || span->label.route == OPDOCK_ROUTE_FALLBACK) return;
  span->label.route = route;
  span->label.plugin = span->label.variant = nullptr;
}

/// Unless it has been placed.
void place_by_first_tensor(Span& span, std::span<const OpdockValue> values) {
  for (const OpdockValue& value : values) {
    if (span.label.dtype != SpanLabel::kUnset) return;
    const bool has_list = value.kind == OPDOCK_VALUE_TENSORS && value.count > 0 && value.as.tensors != nullptr;
    if (!has_list && value.kind != OPDOCK_VALUE_TENSOR) continue;
    const OpdockTensor* tensor = has_list ? *value.as.tensors : value.as.tensor;
    if (tensor != nullptr) place(span, tensor->device, static_cast<DType>(tensor->dtype));
  }
}

/// For one that has no op.
std::string name_of_step(const Step& step) {
  if (step.kind == StepKind::fused) return step.fusion->name();
  return step.kind == StepKind::copy ? "copy" : "generator";
}

void describe_uses(Span& span, std::string_view key, const Step& step, bool Use::* role) {
  constexpr std::size_t kMostUses = 24;
  std::array<OpdockValue, kMostUses> views;
  std::size_t count = 0;
  for (const Use& use : step.uses) {
    if (use.*role && count < kMostUses) views[count++] = Value(use.view);
  }
  describe_values(span, key, {views.data(), count});
}

std::int64_t bytes_of_elements(const Tensor& tensor) { return tensor.numel() * size_of(tensor.dtype()); }

/// A copy or a transfer.
void describe_move(Span& span, const Tensor& target, const OpdockValue& source) {
  span.totals.bytes = bytes_of_elements(target);
  if (Span::wants_details()) {
    const OpdockValue written = Value(target);
    describe_values(span, "source", {&source, 1});
    describe_values(span, "target", {&written, 1});
  }
  span.restart_clock();
}

}  // namespace

Span* begin_span(OptionalSpan& span, SpanKind kind, const OpdockOp* op) noexcept {
  const bool only_records = capturing != nullptr || GraphRecorder::of_this_thread() != nullptr;
  return only_records ? nullptr : &span.emplace(kind, op);
}

OpdockStatus trace_call(CallFn entry, const OpdockOp* op, const OpdockValue* args, std::int32_t count,
                        OpdockValue* slots) noexcept {
  OptionalSpan holder;
  Span* const span = begin_span(holder, SpanKind::call, op);
  if (span == nullptr) return entry(op, args, count, slots);
  span->is_copying = op->is_copy;
  if (op->is(OPDOCK_OP_COMPOSITE)) span->label.route = OPDOCK_ROUTE_COMPOSITE;
  const OpdockStatus status = entry(op, args, count, slots);
  span->stop_clock();

  const std::span given(args, count >= 0 && count <= op->def.arg_count ? count : 0);
  const std::span<const OpdockValue> results(slots, status == OPDOCK_OK ? op->def.result_count : 0);
  span->totals.failed = status == OPDOCK_OK ? 0 : 1;
  place_by_first_tensor(*span, given);
  place_by_first_tensor(*span, results);
  if (!Span::wants_details()) return status;
  guard([&] {
    describe_arguments(*span, *op, given);
    describe_values(*span, "results", results);
    if (status != OPDOCK_OK) span->detail("error") += std::string_view(error_message()).substr(0, kMostErrorCharacters);
  });
  return status;
}

void begin_step(OptionalSpan& span, const Step& step) noexcept {
  // A step that is a host's call shows as that.
  Span* const begun = step.kind != StepKind::call ? begin_span(span, SpanKind::step, step.op) : nullptr;
  if (begun == nullptr) return;
  begun->is_copying = step.kind == StepKind::copy;
  begun->set_device(step.device);
  const auto written = std::ranges::find(step.uses, true, &Use::writes);
  if (written != step.uses.end()) place(*begun, step.device, written->view.dtype());
  if (step.kind == StepKind::block || step.kind == StepKind::kernel) {
    note_candidate(*step.op, step.candidate, step.device, step.detour ? step.detour->dtype : step.candidate.dtype);
  }
  guard([&] {
    if (step.op == nullptr) begun->label.name = name_of_step(step);
    if (!Span::wants_details()) return;
    describe_uses(*begun, "reads", step, &Use::reads);
    describe_uses(*begun, "writes", step, &Use::writes);
  });
  if (begun->is_copying) begun->totals.bytes = bytes_of_elements(step.uses.front().view);
  begun->restart_clock();
}

void note_candidate(const OpdockOp& op, const Candidate& candidate, Device device, DType dtype) noexcept {
  Span* const span = innermost_call();
  // A fused step that runs its recorded steps after all stays what it is.
  if (span == nullptr || !span->label.name.empty()) return;
  place(*span, device, dtype);
  if (op.is_copy && candidate.falls_back) return;
  const OpdockCandidateInfo info = describe_candidate(op, candidate, dtype, 0, "");
  span->label.op = &op;  // It may be the overload for another layout.
  span->label.route = info.route;
  span->label.plugin = candidate.falls_back ? nullptr : info.plugin;
  span->label.variant = candidate.kernel != nullptr ? info.variant : nullptr;
}

void note_declined() noexcept {
  Span* const span = innermost_call();
  if (span == nullptr || span->label.plugin == nullptr) return;
  SpanLabel& label = span->label;
  ++span->totals.declined;
  guard([&] {
    if (!Span::wants_details()) return;
    const std::string_view variant = label.variant != nullptr ? label.variant : "";
    span->declined += to_text(span->declined.empty() ? "" : ", ", label.plugin, variant.empty() ? "" : "/", variant);
  });
  label.route = SpanLabel::kUnset;
  label.plugin = label.variant = nullptr;
}

void begin_copy(OptionalSpan& span, const Tensor& target, const OpdockValue& source) noexcept {
  if (Span::innermost() != nullptr && Span::innermost()->is_copying) return;
  Span* const begun = begin_span(span, SpanKind::copy);
  if (begun == nullptr) return;
  begun->is_copying = true;
  place(*begun, target.device(), target.dtype());
  guard([&] {
    if (source.kind != OPDOCK_VALUE_TENSOR) {
      begun->label.name = "copy of a number";
    } else if (const DType from = read<Tensor>(source).dtype(); from != target.dtype()) {
      begun->label.name = to_text("copy from ", from);
    }
    describe_move(*begun, target, source);
  });
}

void begin_transfer(OptionalSpan& span, const Tensor& target, const Tensor& source) noexcept {
  reroute_copy(SpanLabel::kUnset);
  Span* const begun = begin_span(span, SpanKind::transfer);
  if (begun == nullptr) return;
  place(*begun, (target.device().is_cpu() ? source : target).device(), target.dtype());
  guard([&] {
    begun->label.name = to_text("transfer ", source.device(), " to ", target.device());
    describe_move(*begun, target, Value(source));
  });
}

void begin_fallback(OptionalSpan& span, const OpdockOp& op, Device device, DType dtype) noexcept {
  reroute_copy(OPDOCK_ROUTE_FALLBACK);
  if (Span* const begun = begin_span(span, SpanKind::fallback, &op)) place(*begun, device, dtype);
}

void begin_wait(OptionalSpan& span, Device device) noexcept {
  if (Span* const begun = begin_span(span, SpanKind::wait)) begun->set_device(device);
}

}  // namespace opdock::core
