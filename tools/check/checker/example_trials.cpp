#include "checker/example_trials.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <opdock/limits.hpp>
#include <opdock/promotion.hpp>

#include "cases/describe.hpp"
#include "cases/elements.hpp"
#include "cases/sparse.hpp"
#include "checker/invoke.hpp"

namespace opdock::checker {
namespace {

using Json = nlohmann::ordered_json;

/// Examples are written by hand, to about four decimals.
constexpr double kExampleTolerance = 1e-4;

Json checking_of(const OpdockOpDef& def) { return Json::parse(def.checking != nullptr ? def.checking : "{}"); }

/// opgen writes the numbers that JSON lacks as "nan", "inf" and "-inf".
Scalar read_number(const Json& json) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_integer()) return json.get<std::int64_t>();
  return json.is_string() ? std::stod(json.get<std::string>()) : json.get<double>();
}

void gather(const Json& json, IntSpan shape, int depth, std::vector<Scalar>& numbers) {
  if (json.is_array() != (depth < shape.rank()) || (json.is_array() && std::ssize(json) != shape[depth])) {
    fail<ValueError>("the example's nested lists are ragged");
  }
  if (json.is_array()) {
    for (const Json& item : json) gather(item, shape, depth + 1, numbers);
  } else {
    numbers.push_back(read_number(json));
  }
}

/// The dtypes of an example's tensors, which it does not state.
struct Widths {
  DType of(Category kind) const {
    if (kind == Category::floating) return floating;
    return kind == Category::integer ? integer : default_dtype(kind);
  }

  DType integer = DType::int64;
  DType floating = DType::float64;
};

/// Those that `opdock.tensor` gives, if the op takes them.
Widths widths_for(const Share& share) {
  const auto first_accepted = [accepted = DTypeSet(share.def().dtypes)](std::initializer_list<DType> choices) {
    const auto* found = std::ranges::find_if(choices, [&](DType dtype) { return accepted.contains(dtype); });
    return found != choices.end() ? *found : *choices.begin();
  };
  using enum DType;
  const bool needs_float64 = !share.dtypes.contains(float32) && share.dtypes.contains(float64);
  return {.integer = first_accepted({int64, int32, int16, int8, uint8}),
          .floating =
              needs_float64 ? float64 : first_accepted({float32, float64, float16, bfloat16, complex64, complex128})};
}

Tensor read_tensor(const Json& json, Widths widths) {
  std::vector<std::int64_t> shape;
  for (const Json* level = &json; level->is_array(); level = &level->front()) {
    shape.push_back(std::ssize(*level));
    if (level->empty()) break;
  }
  std::vector<Scalar> numbers;
  gather(json, shape, 0, numbers);
  Category kind = numbers.empty() ? Category::floating : Category::boolean;
  for (const Scalar& number : numbers) kind = std::max(kind, number.category());
  Tensor tensor = Tensor::allocate(shape, widths.of(kind));
  cases::Cursor cursor(tensor);
  for (const Scalar& number : numbers) {
    cursor.set(number);
    cursor.advance();
  }
  return tensor;
}

cases::Argument read_argument(const OpdockArgDef& arg, const Json& json, Widths widths) {
  if (json.is_null()) return cases::None{};
  if (arg.type == OPDOCK_TYPE_CHOICE || arg.type == OPDOCK_TYPE_DTYPE || arg.type == OPDOCK_TYPE_DEVICE) {
    return json.get<std::string>();
  }
  if (cases::is_sparse(arg)) return cases::sparsified(read_tensor(json, widths), arg);
  if (arg.type == OPDOCK_TYPE_TENSOR || arg.type == OPDOCK_TYPE_CONDITION) return read_tensor(json, widths);
  if (!json.is_array()) return read_number(json);
  const auto list_of = [&](auto read_item) {
    std::vector<decltype(read_item(json))> list;
    for (const Json& item : json) list.push_back(read_item(item));
    return list;
  };
  switch (arg.type) {
    case OPDOCK_TYPE_TENSORS: return list_of([&](const Json& item) { return read_tensor(item, widths); });
    case OPDOCK_TYPE_GENERATOR:
    case OPDOCK_TYPE_INTS: return list_of([](const Json& item) { return item.get<std::int64_t>(); });
    case OPDOCK_TYPE_FLOATS: return list_of([](const Json& item) { return read_number(item).to<double>(); });
    default: return read_tensor(json, widths);
  }
}

bool agrees(const Scalar& actual, const Scalar& stated, double tolerance) {
  if (std::max(actual.category(), stated.category()) < Category::floating)
    return actual.as.integer == stated.as.integer;
  const auto got = actual.to<cases::Complex>();
  const auto wanted = stated.to<double>();
  if (!std::isfinite(wanted)) return std::isnan(wanted) ? std::isnan(got.real()) : got == wanted;
  return std::abs(got - wanted) <= tolerance * std::max(1.0, std::abs(wanted));
}

void compare(const Tensor& actual, const Json& result) {
  const Tensor stated = read_tensor(result, {});
  if (actual.shape() != stated.shape()) {
    throw Fault(faults::kWrongValue, to_text("its shape is ", actual.shape(), ", and the example's ", stated.shape()));
  }
  const double tolerance = is_half(actual.dtype()) ? 4 * limits_of(actual.dtype()).epsilon : kExampleTolerance;
  cases::Cursor got(actual);
  cases::Cursor wanted(stated);
  for (std::int64_t index = 0; index < actual.numel(); ++index, got.advance(), wanted.advance()) {
    if (agrees(got.get(), wanted.get(), tolerance)) continue;
    throw Fault(faults::kWrongValue,
                to_text("at ", got.index(), " got ", got.get(), ", and the example has ", wanted.get()));
  }
}

bool run_example(const Share& share, const Json& example, const Announce& announce) {
  const OpdockOpDef& def = share.def();
  cases::Arguments arguments;
  std::string shown;
  for (const OpdockArgDef& arg : cases::arguments_of(def)) {
    cases::Argument& argument = arguments.emplace_back();
    if (!example.contains(arg.name)) continue;
    argument = read_argument(arg, example[arg.name], widths_for(share));
    shown += to_text(shown.empty() ? "" : ", ", arg.name, "=", cases::describe(argument));
  }
  announce(to_text(def.name, "(", shown, ")"));
  choose_device(share.op, arguments, share.device);
  cases::for_each_tensor(arguments, [&](Tensor& tensor, std::size_t) { tensor = moved_to(share.device, tensor); });

  bool reached = false;
  const Outcome outcome = invoke_watched(share, arguments, {}, reached);
  if (!outcome.succeeded()) throw Fault(faults::kError, outcome.error);
  const Json& result = example.at("result");
  const bool several = def.result_count > 1 || def.results->type == OPDOCK_TYPE_TENSORS;
  const Json results = several ? result : Json::array({result});
  if (several && results.size() != outcome.whole_outputs.size()) {
    throw Fault(faults::kWrongValue,
                to_text("it gives ", outcome.whole_outputs.size(), " results, not ", results.size()));
  }
  for (std::size_t index = 0; index < results.size(); ++index)
    compare(cases::densified(moved_to(kCpu, outcome.whole_outputs.at(index))), results[index]);
  return reached;
}

}  // namespace

std::vector<Trial> example_trials(const Share& share) {
  std::vector<Trial> trials;
  if (!cases::is_outside(share.def()) && (share.def().flags & OPDOCK_OP_COLLECTIVE) == 0) return trials;
  for (const Json& example : checking_of(share.def()).value("examples", Json::array())) {
    trials.push_back({to_text("example/", trials.size()), 0, [share, example](std::int64_t, const Announce& announce) {
                        return run_example(share, example, announce);
                      }});
  }
  return trials;
}

bool has_samples(const OpdockOpDef& def) {
  return (def.flags & OPDOCK_OP_ELEMENTWISE) != 0 || checking_of(def).contains("samples");
}

}  // namespace opdock::checker
