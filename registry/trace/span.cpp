#include "hooks/span.hpp"

#include <exception>
#include <utility>

#include "trace/trace.hpp"

namespace opdock::core {
namespace {

constinit thread_local Span* innermost_span = nullptr;

}  // namespace

Span::Span(SpanKind kind, const OpdockOp* op) noexcept
    : label{.op = op, .kind = kind},
      start(trace_time()),
      outer_(std::exchange(innermost_span, this)),
      made_at_(start),
      exceptions_before_(std::uncaught_exceptions()) {
  if (op == nullptr && outer_ != nullptr && kind >= SpanKind::copy) label.op = outer_->label.op;
}

Span::~Span() {
  stop_clock();
  if (std::uncaught_exceptions() > exceptions_before_) totals.failed = 1;
  guard([&] {
    if (!declined.empty()) detail("declined") += declined;
    OpdockTrace::add_to_running(*this);
  });
  innermost_span = outer_;
  // With the cost of recording it, which is no work of the outer span's own.
  if (outer_ != nullptr) outer_->nested_time_ += trace_time() - made_at_;
}

Span* Span::innermost() noexcept { return innermost_span; }

void Span::stop_clock() noexcept {
  if (std::exchange(stopped_, true)) return;
  totals.time = trace_time() - start;
  totals.self_time = totals.time - nested_time_;
}

std::string& Span::detail(std::string_view key) {
  constexpr std::size_t kUsualLength = 240;
  if (details.empty()) details.reserve(kUsualLength);
  return ((details += '\0') += key) += '\0';
}

}  // namespace opdock::core
