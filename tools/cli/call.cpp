#include "call.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <deque>
#include <opdock/generator.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/runtime.hpp>
#include <opdock/spelling.hpp>

#include "literal.hpp"

namespace opdock::cli {
namespace {

/// The name in `name=value`, or nothing.
std::string keyword_of(const std::string& word) {
  const auto end = std::ranges::find_if_not(word, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
  return end != word.end() && *end == '=' && !names_a_file(word) ? std::string(word.begin(), end) : "";
}

/// Calls `visit(argument, position)` for those of every overload but the ones for sparse tensors, which take the same.
template <class Visit>
void for_each_argument(const OpdockOp* op, Visit visit) {
  for (; op != nullptr; op = opdock_api->next_overload(op)) {
    const OpdockOpDef& def = *opdock_api->op_def(op);
    if (is_overload_by_layout(def)) continue;
    for (int index = 0; index < def.arg_count; ++index) visit(def.args[index], index);
  }
}

/// Whether the op has this argument, and always as one of `types`.
bool is_always(std::initializer_list<int> types, const OpdockOp* op, std::string_view keyword, int position) {
  bool found = false;
  bool fits = true;
  for_each_argument(op, [&](const OpdockArgDef& arg, int index) {
    if (keyword.empty() ? index != position : arg.name != keyword) return;
    found = true;
    fits &= std::ranges::find(types, arg.type) != types.end();
  });
  return found && fits;
}

/// Comes before the value is read, since how to read it depends on the argument.
void check_keyword(const OpdockOp* op, std::string_view keyword) {
  std::vector<std::string_view> names;
  for_each_argument(op, [&](const OpdockArgDef& arg, int) { names.emplace_back(arg.name); });
  if (std::ranges::find(names, keyword) != names.end()) return;
  const OpdockOpDef& def = *opdock_api->op_def(op);
  fail<TypeError>(def.name, ": it has no argument '", keyword, "'",
                  keyword == "out" ? "; save a result with -o FILE" : suggest(keyword, names), "\n  ", def.name,
                  def.signature);
}

/// From `SEED` or `[SEED, OFFSET]`.
RandomState state_from(const Literal& literal) {
  const auto word_from = [](const Literal& item) {
    const auto* number = std::get_if<Scalar>(&item.value);
    if (number == nullptr || number->category() != Category::integer) {
      fail<ValueError>("a generator is given as SEED or [SEED, OFFSET], in integers");
    }
    return number->to<std::uint64_t>();
  };
  const auto* pair = std::get_if<List>(&literal.value);
  if (pair == nullptr || pair->size() != 2) return {{.seed = word_from(literal), .offset = 0}};
  return {{.seed = word_from(pair->front()), .offset = word_from(pair->back())}};
}

/// Turns words into values, and owns what those point to.
class WordBinder {
 public:
  WordBinder(const OpdockOp* op, Device device) : op_(op), device_(device) {}

  void add(const std::string& word) {
    const std::string keyword = keyword_of(word);
    if (!keyword.empty()) check_keyword(op_, keyword);
    try {
      const Value value = value_of(parse_literal(keyword.empty() ? word : word.substr(keyword.size() + 1)), keyword);
      if (keyword.empty()) {
        values_.insert(values_.begin() + positional_count_++, value);
      } else {
        values_.push_back(value);
        keywords_.push_back(keep(keyword).c_str());
      }
    } catch (const ValueError& error) {
      fail<ValueError>("in '", word, "': ", error.what());
    }
  }

  /// Fills `args`, and returns the overload that takes them.
  const OpdockOp* bind(OpdockValue* args) const {
    const OpdockOp* overload = nullptr;
    const OpdockStatus status = opdock_api->bind(op_, values_.data(), positional_count_, keywords_.data(),
                                                 static_cast<std::int32_t>(keywords_.size()), &overload, args);
    // Of several overloads, the message already gives the signatures.
    if (status == OPDOCK_TYPE_ERROR &&
        std::string_view(opdock_api->error_message()).find('\n') == std::string_view::npos) {
      const OpdockOpDef& def = *opdock_api->op_def(op_);
      fail<TypeError>(opdock_api->error_message(), "\n  ", def.name, def.signature);
    }
    check(status);
    return overload;
  }

 private:
  /// Where the op takes nothing else that they could be, numbers become a tensor, and a word is a file's name.
  Value value_of(const Literal& literal, std::string_view keyword) {
    const auto takes = [&](std::initializer_list<int> types) {
      return is_always(types, op_, keyword, positional_count_);
    };
    if (std::holds_alternative<None>(literal.value)) return std::nullopt;
    if (takes({OPDOCK_TYPE_GENERATOR})) return Randomness(state_from(literal));
    if (const auto* number = std::get_if<Scalar>(&literal.value)) {
      if (!takes({OPDOCK_TYPE_TENSOR, OPDOCK_TYPE_CONDITION})) return *number;
    } else if (!takes({OPDOCK_TYPE_TENSOR, OPDOCK_TYPE_CONDITION, OPDOCK_TYPE_OPERAND})) {
      if (const auto* text = std::get_if<std::string>(&literal.value)) return keep(*text).c_str();
      if (const auto* list = std::get_if<List>(&literal.value)) return value_of(*list);
    }
    return keep(placed_tensor(literal));
  }

  Value value_of(const List& list) {
    std::vector<std::int64_t> integers;
    std::vector<double> reals;
    for (const Literal& item : list) {
      const auto* number = std::get_if<Scalar>(&item.value);
      if (number == nullptr || number->category() == Category::complex) break;
      reals.push_back(number->to<double>());
      if (number->kind == OPDOCK_VALUE_INT) integers.push_back(number->to<std::int64_t>());
    }
    if (integers.size() == list.size()) return IntSpan(keep(integers));
    if (reals.size() == list.size()) return std::span(keep(reals));
    std::vector<Tensor> tensors;
    for (const Literal& item : list) {
      if (const auto* text = std::get_if<std::string>(&item.value))
        fail<ValueError>("'", *text, "' is no number or file");
      tensors.push_back(placed_tensor(item));
    }
    return std::span(keep(tensors));
  }

  Tensor placed_tensor(const Literal& literal) const {
    if (const auto* loaded = std::get_if<Tensor>(&literal.value)) return to(*loaded, device_);
    const auto* path = std::get_if<std::string>(&literal.value);
    return to(path != nullptr ? load_file(*path) : tensor_from(literal), device_);
  }

  template <class T>
  const T& keep(T owned) {
    return std::get<T>(kept_.emplace_back(std::move(owned)));
  }

  const OpdockOp* op_;
  Device device_;
  std::vector<Value> values_;
  std::int32_t positional_count_ = 0;
  std::vector<const char*> keywords_;
  std::deque<std::variant<std::string, Tensor, std::vector<std::int64_t>, std::vector<double>, std::vector<Tensor>>>
      kept_;
};

std::vector<Result> take_results(const OpdockOpDef& def, OpdockValue* slots) {
  std::vector<Result> results;
  const auto position = [&] { return to_text(results.size()); };
  for (int index = 0; index < def.result_count; ++index) {
    OpdockValue& slot = slots[index];
    std::string name = def.results[index].name;
    if (name.empty()) name = def.result_count == 1 ? "result" : position();
    if (slot.kind == OPDOCK_VALUE_TENSORS) {
      for (const Tensor& tensor : read<Tensors>(slot)) results.push_back({position(), tensor});
    } else if (slot.kind == OPDOCK_VALUE_TENSOR) {
      results.push_back({name, read<Tensor>(slot)});
    } else if (slot.kind != OPDOCK_VALUE_NONE) {
      results.push_back({name, Scalar(slot)});
    }
    opdock_api->value_release(&slot);
  }
  return results;
}

}  // namespace

std::vector<Result> call_with_words(const OpdockOp* op, const Words& words, Device device) {
  WordBinder binder(op, device);
  for (const std::string& word : words) binder.add(word);
  std::array<OpdockValue, OPDOCK_MAX_ARGS> args{};
  const OpdockOp* overload = binder.bind(args.data());

  const OpdockOpDef& def = *opdock_api->op_def(overload);
  for (int index = 0; index < def.arg_count && !device.is_cpu(); ++index) {
    const bool is_unset_device = def.args[index].type == OPDOCK_TYPE_DEVICE && Value(args[index]).is_none();
    if (is_unset_device) args[index] = Value(device);
  }
  std::array<OpdockValue, OPDOCK_MAX_RESULTS> slots{};
  check(opdock_api->call(overload, args.data(), def.arg_count, slots.data()));
  return take_results(def, slots.data());
}

}  // namespace opdock::cli
