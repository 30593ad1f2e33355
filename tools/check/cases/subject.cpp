// Reads `samples` and `bound`, and derives from the schema what they leave out.
#include "cases/subject.hpp"

#include <algorithm>
#include <cstddef>
#include <map>
#include <nlohmann/json.hpp>
#include <opdock/runtime.hpp>

#include "cases/sparse.hpp"

namespace opdock::cases {
namespace {

using Json = nlohmann::json;

/// opgen writes the numbers that JSON lacks as "nan", "inf" and "-inf".
double read_real(const Json& json) {
  return json.is_string() ? std::stod(json.get<std::string>()) : json.get<double>();
}

Size read_size(const Json& json) { return Size::parse(json.is_string() ? json.get<std::string>() : json.dump()); }

template <class Read>
auto read_list(const Json& json, Read read_item) {
  std::vector<decltype(read_item(json))> list;
  for (const Json& item : json.is_array() ? json : Json::array({json})) list.push_back(read_item(item));
  return list;
}

DType read_dtype(const Json& json) {
  const auto dtype = parse_dtype(json.get<std::string>());
  if (!dtype) fail<ValueError>(json.dump(), " is no dtype");
  return *dtype;
}

Part read_part(const Json& json) {
  const std::map<std::string, Part> parts{{"crow_indices", Part::crow_indices},
                                          {"col_indices", Part::col_indices},
                                          {"indices", Part::indices},
                                          {"values", Part::values}};
  const auto found = parts.find(json.get<std::string>());
  if (found == parts.end()) fail<ValueError>("a sparse tensor has no part ", json.dump());
  return found->second;
}

void read_structure(const Json& json, TensorPattern& tensor) {
  if (json.contains("layout")) tensor.layout = parse_layout(json["layout"].get<std::string>());
  if (json.contains("index")) tensor.index = read_dtype(json["index"]);
  if (!json.contains("part")) return;
  tensor.part = read_part(json["part"]);
  tensor.which = json.value("which", 0);
  tensor.shuffled = json.value("shuffled", false);
  if (tensor.part != Part::values) tensor.dtype = DType::int64;  // They do not follow the case's.
}

TensorPattern read_tensor(const Json& json) {
  if (!json.is_object()) return {.shape = read_list(json, read_size)};
  TensorPattern tensor{.shape = read_list(json.at(json.contains("part") ? "of" : "shape"), read_size)};
  if (json.contains("dtype")) tensor.dtype = read_dtype(json["dtype"]);
  if (json.contains("range")) tensor.range = {read_size(json["range"].at(0)), read_size(json["range"].at(1))};
  tensor.invertible = json.value("invertible", false);
  tensor.distinct = json.value("distinct", false);
  tensor.sorted = json.value("sorted", false);
  tensor.density = json.value("density", 1.0);
  read_structure(json, tensor);
  return tensor;
}

Pattern read_pattern(const OpdockArgDef& arg, const Json& json) {
  if (json.is_null()) return Argument(None{});
  if (takes_tensor(arg) && json.is_structured()) {
    TensorPattern tensor = read_tensor(json);
    if (is_sparse(arg)) tensor.part = Part::whole;
    return tensor;
  }
  switch (arg.type) {
    case OPDOCK_TYPE_TENSORS: return read_list(json, read_tensor);
    case OPDOCK_TYPE_INTS: return read_list(json, read_size);
    case OPDOCK_TYPE_GENERATOR: return Argument(json.get<std::vector<std::int64_t>>());
    case OPDOCK_TYPE_FLOATS: return Argument(read_list(json, read_real));
    case OPDOCK_TYPE_DTYPE: return Argument(read_dtype(json));
    case OPDOCK_TYPE_CHOICE:
    case OPDOCK_TYPE_DEVICE: return Argument(json.get<std::string>());
    default: break;
  }
  if (json.is_boolean()) return Argument(Scalar(json.get<bool>()));
  if (json.is_number_float() || json == "nan" || json == "inf" || json == "-inf") {
    return Argument(Scalar(read_real(json)));
  }
  return read_size(json);
}

Sample read_sample(const std::vector<OpdockArgDef>& args, const Json& json) {
  const std::map<std::string, OpdockStatus> errors{
      {"type", OPDOCK_TYPE_ERROR}, {"value", OPDOCK_VALUE_ERROR}, {"index", OPDOCK_INDEX_ERROR}};
  Sample sample{.arguments = std::vector<Pattern>(args.size())};
  for (const auto& [key, value] : json.items()) {
    const auto arg = std::ranges::find_if(args, [&](const OpdockArgDef& each) { return key == each.name; });
    if (arg != args.end()) {
      sample.arguments[arg - args.begin()] = read_pattern(*arg, value);
    } else if (key == "timed" || key == "large") {
      (key == "timed" ? sample.timed : sample.large) = value.get<bool>();
    } else if (key == "extent" || key == "cost") {
      (key == "extent" ? sample.extent : sample.cost) = read_list(value, read_size);
    } else if (key == "channels_last") {
      sample.channels_last = read_list(value, [&](const Json& name) -> std::size_t {
        const auto named = std::ranges::find_if(args, [&](const OpdockArgDef& each) { return name == each.name; });
        if (named == args.end() || !takes_tensor(*named)) fail<ValueError>("it has no tensor ", name.dump());
        return named - args.begin();
      });
    } else if (key != "error") {
      fail<ValueError>("it has no argument '", key, "'");
    } else if (const auto error = errors.find(value.get<std::string>()); error != errors.end()) {
      sample.error = error->second;
    } else {
      fail<ValueError>("'error' must be type, value or index, got ", value.dump());
    }
  }
  return sample;
}

/// Gives one tensor argument the shape `odd`, and the others `usual`.
Json elementwise_sample(const std::vector<OpdockArgDef>& args, const Json& usual, int odd_one = -1,
                        const Json& odd = {}) {
  Json sample = Json::object();
  int position = 0;
  for (const OpdockArgDef& arg : args) {
    if (!takes_tensor(arg)) continue;
    sample[arg.name]["shape"] = position++ == odd_one ? odd : usual;
    if (arg.type == OPDOCK_TYPE_CONDITION) sample[arg.name]["dtype"] = "bool";
  }
  return sample;
}

Json elementwise_samples(const std::vector<OpdockArgDef>& args) {
  const Json matrix = Json::array({"m", "n"});
  Json samples = Json::array();
  for (const Json& shape : {matrix, Json::array({"n"}), Json::array({"a", "b", "c", "d"}), Json::array()}) {
    samples.push_back(elementwise_sample(args, shape));
  }
  const auto operands = std::ranges::count_if(args, takes_tensor);
  if (operands == 1) return samples;
  for (int odd_one = 0; odd_one < operands; ++odd_one) {
    samples.push_back(elementwise_sample(args, matrix, odd_one, Json::array()));
    samples.push_back(elementwise_sample(args, matrix, odd_one, Json::array({"n"})));
    samples.push_back(elementwise_sample(args, Json::array({"b", 1, "n"}), odd_one, Json::array({"m", 1})));
  }
  samples.push_back(elementwise_sample(args, {2, 3}, 0, {3, 2}));
  samples.back()["error"] = "value";
  return samples;
}

Bound default_bound(const Subject& subject) {
  if (subject.is(OPDOCK_OP_COMPOSITE)) return {};
  const bool outside_formula = subject.is(OPDOCK_OP_ELEMENTWISE) && is_outside(*subject.def);
  return {.ulp = 4, .input_eps = outside_formula ? 4.0 : 0.0};
}

Bound read_bound(const Json& json) {
  Bound bound;
  const std::map<std::string, double*> parts{{"ulp", &bound.ulp},
                                             {"input_eps", &bound.input_eps},
                                             {"peak_eps", &bound.peak_eps},
                                             {"log_eps", &bound.log_eps},
                                             {"product_eps", &bound.product_eps},
                                             {"pole_eps", &bound.pole_eps},
                                             {"power_eps", &bound.power_eps},
                                             {"factor_eps", &bound.factor_eps},
                                             {"largest_eps", &bound.largest_eps},
                                             {"argument_eps", &bound.argument_eps},
                                             {"sampling_eps", &bound.sampling_eps},
                                             {"log_term_eps", &bound.log_term_eps},
                                             {"absolute_eps", &bound.absolute_eps}};
  for (const auto& [key, value] : json.items()) {
    if (parts.contains(key)) {
      *parts.at(key) = read_real(value);
    } else if (key == "terms") {
      bound.terms = value.get<bool>();
    } else if (key == "either_zero") {
      bound.either_zero = value.get<bool>();
    } else if (key != "reason" && key != "complex") {
      fail<ValueError>("a bound has no part '", key, "'");
    }
  }
  return bound;
}

/// Gives a value to each required argument that `sample` leaves out.
void complete(Sample& sample, const std::vector<OpdockArgDef>& args) {
  for (std::size_t index = 0; index < args.size(); ++index) {
    auto* literal = std::get_if<Argument>(&sample.arguments[index]);
    if (literal == nullptr || !std::holds_alternative<Omitted>(*literal)) continue;
    if (args[index].default_value.kind != OPDOCK_VALUE_DEFAULT) continue;
    const std::vector<Argument> settings = settings_for(args[index]);
    if (settings.empty() || takes_tensor(args[index])) fail<ValueError>("a sample lacks '", args[index].name, "'");
    *literal = settings.front();
  }
}

}  // namespace

std::vector<OpdockArgDef> arguments_of(const OpdockOpDef& def) {
  std::vector<OpdockArgDef> args;
  const auto* next = reinterpret_cast<const std::byte*>(def.args);
  for (int index = 0; index < def.arg_count; ++index, next += args.back().struct_size) {
    args.push_back(*reinterpret_cast<const OpdockArgDef*>(next));
  }
  return args;
}

std::vector<DType> members(DTypeSet set) {
  std::vector<DType> list;
  for (int index = 0; index < kDTypeCount; ++index) {
    if (set.contains(static_cast<DType>(index))) list.push_back(static_cast<DType>(index));
  }
  return list;
}

Subject::Subject(const OpdockOp* registered)
    : op(registered), def(opdock_api->op_def(registered)), args(arguments_of(*def)) {
  try {
    const Json checking = Json::parse(def->checking != nullptr ? def->checking : "{}");
    const Json stated = checking.value("bound", Json::object());
    bound = stated.empty() ? default_bound(*this) : read_bound(stated);
    complex_bound = stated.contains("complex") ? read_bound(stated["complex"]) : bound;
    on_values = checking.value("oracle", Json()) == "on_values";
    Json listed = is(OPDOCK_OP_ELEMENTWISE) ? elementwise_samples(args) : Json::array();
    for (const Json& sample : checking.value("samples", Json::array())) listed.push_back(sample);
    for (const Json& sample : listed) complete(samples.emplace_back(read_sample(args, sample)), args);
    if (samples.empty() || samples[0].error != OPDOCK_OK) fail<ValueError>("'samples' must start with a valid call");
    for (int sample = 0; sample < std::ssize(samples); ++sample) {
      if (samples[sample].error == OPDOCK_OK) valid_samples.push_back(sample);
    }
    samples[0].timed |= std::ranges::none_of(samples, &Sample::timed);
  } catch (const std::exception& error) {
    fail<ValueError>(def->name, ": ", error.what());
  }
}

int Subject::find_argument(std::int32_t type) const {
  const auto found = std::ranges::find(args, type, &OpdockArgDef::type);
  return found == args.end() ? -1 : static_cast<int>(found - args.begin());
}

}  // namespace opdock::cases
