// What the rest of the core tells running traces. Each hook costs one test while there are none.
#pragma once

#include <opdock/value.hpp>
#include <optional>

#include "hooks/dispatch.hpp"
#include "hooks/span.hpp"

namespace opdock::core {

struct Candidate;
struct Step;

/// Begin it only if is_tracing(). It stays empty where nothing is to be recorded, as inside a capture.
using OptionalSpan = std::optional<Span>;

/// `entry(op, args, count, slots)` as a span.
OpdockStatus trace_call(CallFn entry, const OpdockOp* op, const OpdockValue* args, std::int32_t count,
                        OpdockValue* slots) noexcept;

inline OpdockStatus call_traced(CallFn entry, const OpdockOp* op, const OpdockValue* args, std::int32_t count,
                                OpdockValue* slots) noexcept {
  return is_tracing() ? trace_call(entry, op, args, count, slots) : entry(op, args, count, slots);
}

/// For the innermost call or step: `candidate`, of the route for `dtype`, is about to be tried.
void note_candidate(const OpdockOp& op, const Candidate& candidate, Device device, DType dtype) noexcept;
/// It has passed the call on.
void note_declined() noexcept;

/// Null if it stays empty.
Span* begin_span(OptionalSpan& span, SpanKind kind, const OpdockOp* op = nullptr) noexcept;
void begin_step(OptionalSpan& span, const Step& step) noexcept;
void begin_copy(OptionalSpan& span, const Tensor& target, const OpdockValue& source) noexcept;
void begin_transfer(OptionalSpan& span, const Tensor& target, const Tensor& source) noexcept;
void begin_fallback(OptionalSpan& span, const OpdockOp& op, Device device, DType dtype) noexcept;
void begin_wait(OptionalSpan& span, Device device) noexcept;

}  // namespace opdock::core
