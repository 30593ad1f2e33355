#include "dispatch/bind.hpp"

#include <algorithm>
#include <cstring>
#include <opdock/spelling.hpp>
#include <string>
#include <vector>

#include "dispatch/arguments.hpp"
#include "table/registry.hpp"

namespace opdock::core {
namespace {

std::string describe_unknown(const OpdockOp& op, std::string_view keyword) {
  std::vector<std::string_view> names;
  names.reserve(op.args.size());
  for (const OpdockArgDef& arg : op.args) names.emplace_back(arg.name);
  return to_text("it has no argument '", keyword, "'", suggest(keyword, names));
}

/// Most calls bind at the first try, so words are found for a mismatch only once all overloads have failed.
template <bool Explain>
class Binder {
 public:
  Binder(const OpdockOp& op, OpdockValue* args) : op_(op), args_(args) {}

  bool bind(const GivenArguments& given) {
    return bind_positional(given.positional) && bind_keywords(given) && fill_defaults();
  }
  const std::string& mismatch() const
    requires Explain
  {
    return mismatch_;
  }

 private:
  struct Silent {};

  template <class... Parts>
  bool refuse(const Parts&... parts) {
    if constexpr (Explain) mismatch_ = to_text(parts...);
    return false;
  }

  bool assign(int index, const OpdockValue& value) {
    const OpdockArgDef& arg = op_.args[index];
    if ((assigned_ >> index & 1) != 0) return refuse("'", arg.name, "' is given twice");
    if (value.kind == OPDOCK_VALUE_DEFAULT) return true;
    if (!is_ready(op_, index, value) && !suits(arg, value)) {
      return refuse(Explain ? describe_misfit(arg, value) : std::string());
    }
    assigned_ |= 1U << index;
    copy_value(value, args_[index]);
    return true;
  }

  bool bind_positional(std::span<const OpdockValue> values) {
    for (int index = 0; index < std::ssize(values); ++index) {
      if (index == op_.def.arg_count || (op_.args[index].flags & OPDOCK_ARG_KEYWORD_ONLY) != 0) {
        return refuse("it takes ", index, " positional argument", index == 1 ? "" : "s", ", got ", values.size());
      }
      if (!assign(index, values[index])) return false;
    }
    return true;
  }

  bool bind_keywords(const GivenArguments& given) {
    for (std::size_t position = 0; position < given.keywords.size(); ++position) {
      const char* keyword = given.keywords[position];
      const auto named =
          std::ranges::find_if(op_.args, [&](const auto& arg) { return std::strcmp(arg.name, keyword) == 0; });
      if (named == op_.args.end()) return refuse(Explain ? describe_unknown(op_, keyword) : std::string());
      if (!assign(static_cast<int>(named - op_.args.begin()), given.keyword_values[position])) return false;
    }
    return true;
  }

  bool fill_defaults() {
    for (int index = 0; index < op_.def.arg_count; ++index) {
      if ((assigned_ >> index & 1) != 0) continue;
      const OpdockArgDef& arg = op_.args[index];
      if (arg.default_value.kind == OPDOCK_VALUE_DEFAULT) return refuse("'", arg.name, "' is missing");
      args_[index] = arg.default_value;
    }
    return true;
  }

  const OpdockOp& op_;
  OpdockValue* args_;
  std::uint32_t assigned_ = 0;
  std::conditional_t<Explain, std::string, Silent> mismatch_;
};

/// That of the first sparse argument, if there is one.
TensorLayout layout_of(const GivenArguments& given) {
  for (const auto values : {given.positional, std::span(given.keyword_values, given.keywords.size())}) {
    for (const OpdockValue& value : values) {
      if (value.kind == OPDOCK_VALUE_TENSOR && parts_of(value.as.tensor) != nullptr)
        return read<Tensor>(value).layout();
    }
  }
  return TensorLayout::strided;
}

/// What to do with a sparse tensor that `op` does not take.
std::string advice_for(const OpdockOp& op, TensorLayout layout) {
  if (layout == TensorLayout::strided || op.layout_arg >= 0) return {};
  std::string on_values(op.name);
  on_values.insert(on_values.rfind(':') + 1, layout == TensorLayout::csr ? "csr_" : "coo_");
  if (Registry::Access()->find(on_values) == nullptr) return "; to_dense converts a sparse tensor";
  return to_text("; use ", on_values, " for the stored values alone, or to_dense for every element");
}

/// A call with no sparse tensor is not told of the forms for those, unless there are no others.
[[noreturn, gnu::cold]] void explain_mismatches(const OpdockOp& first, const GivenArguments& given, OpdockValue* args) {
  const TensorLayout layout = layout_of(given);
  std::string forms;
  std::string mismatch;
  int count = 0;
  for (const OpdockOp* op = &first; op != nullptr; op = op->next_overload) {
    if (layout == TensorLayout::strided && op->layout_arg >= 0 && first.layout_arg < 0) continue;
    Binder<true> binder(*op, args);
    binder.bind(given);
    mismatch = binder.mismatch();
    forms += to_text("\n  ", op->name, op->def.signature, ": ", mismatch);
    ++count;
  }
  if (count == 1) fail<TypeError>(first.name, ": ", mismatch, advice_for(first, layout));
  fail<TypeError>(first.name, ": no form takes these arguments", advice_for(first, layout), forms);
}

}  // namespace

const OpdockOp& bind(const OpdockOp& first, const GivenArguments& given, OpdockValue* args) {
  for (const OpdockOp* op = &first; op != nullptr; op = op->next_overload) {
    if (Binder<false>(*op, args).bind(given)) return *op;
  }
  explain_mismatches(first, given, args);
}

}  // namespace opdock::core
