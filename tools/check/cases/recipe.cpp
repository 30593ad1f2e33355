// Each family of recipes walks through one aspect of a call, and draws the others at random.
#include "cases/recipe.hpp"

#include <algorithm>
#include <array>
#include <complex>
#include <utility>

#include "cases/describe.hpp"

namespace opdock::cases {
namespace {

template <class T>
struct Named {
  const char* name;
  T value;
};

constexpr std::array<Named<Layout>, 6> kStridedLayouts{{{"shifted", Layout::shifted},
                                                        {"transposed", Layout::transposed},
                                                        {"padded", Layout::padded},
                                                        {"stepped", Layout::stepped},
                                                        {"reversed", Layout::reversed},
                                                        {"broadcast", Layout::broadcast}}};
constexpr std::array<Named<Output>, 10> kOutputs{{{"fresh", Output::fresh},
                                                  {"strided", Output::strided},
                                                  {"converted", Output::converted},
                                                  {"in-place", Output::in_place},
                                                  {"ahead", Output::ahead},
                                                  {"behind", Output::behind},
                                                  {"misshapen", Output::misshapen},
                                                  {"narrower", Output::narrower},
                                                  {"read-only", Output::read_only},
                                                  {"broadcast", Output::broadcast}}};

/// Every op takes threads for float32, and leaves its short cuts, at fewer elements than two to this power.
constexpr int kLargestPower = 18;
/// Likewise for the narrowest dtypes.
constexpr std::int64_t kThreadedElements = 600'000;
/// More than most caches hold, so that results are written past them.
constexpr std::int64_t kStreamedBytes = 36 << 20;

class Planner {
 public:
  Planner(const Subject& subject, std::uint64_t seed, DTypeSet drawn)
      : subject_(subject),
        seed_(seed),
        random_(seed, subject.def->name),
        elementwise_(subject.is(OPDOCK_OP_ELEMENTWISE)),
        computing_(members(dtypes::all.without(dtypes::storage_only))),
        accepted_(subject.is(OPDOCK_OP_COMPOSITE) ? computing_ : members(DTypeSet(subject.def->dtypes) & drawn)),
        tensor_count_(std::ranges::count_if(subject.args, takes_tensor)),
        writes_(std::ranges::any_of(subject.args, [](const auto& arg) { return arg.flags & OPDOCK_ARG_WRITTEN; })) {}

  std::vector<Recipe> plan() && {
    add_samples();
    if (subject_.on_values) {
      for (int position = 0; position < std::ssize(subject_.args); ++position) add_settings(position);
      return std::move(recipes_);
    }
    add_values();
    if (tensor_count_ > 1) add_mixed_dtypes();
    for (int position = 0; position < std::ssize(subject_.args); ++position) add_settings(position);
    if (tensor_count_ > 0) add_layouts();
    if (subject_.is(OPDOCK_OP_HAS_OUT) || writes_) add_outputs();
    add_sizes();
    for (const int sample : subject_.valid_samples) {
      if (!subject_.samples[sample].channels_last.empty()) add_channels_last(sample);
      if (subject_.samples[sample].large) add_large(sample);
    }
    return std::move(recipes_);
  }

 private:
  /// A small call of any valid sample and accepted dtype, for the caller to adjust.
  template <class... Parts>
  Recipe& add(const Parts&... name) {
    return recipes_.emplace_back(
        Recipe{to_text(name...), seed_, random_.pick(subject_.valid_samples), random_.pick(accepted_)});
  }

  void add_samples() {
    for (int sample = 0; sample < std::ssize(subject_.samples); ++sample) {
      const bool valid = subject_.samples[sample].error == OPDOCK_OK;
      for (const DType dtype : valid ? members(dtypes::all) : std::vector{DType::float32}) {
        Recipe& recipe = add("sample/", sample, "/", dtype);
        recipe.sample = sample;
        recipe.dtype = dtype;
      }
      for (const auto& [symbol, unused] : subject_.samples[sample].symbols()) {
        for (const std::int64_t size : {0, 1}) {
          Recipe& recipe = add("sample/", sample, "/", symbol, "=", size);
          recipe.sample = sample;
          recipe.fixed_symbols[symbol] = size;
        }
      }
    }
  }

  /// Extreme floats are for ops whose steps cannot overflow where their result does not.
  void add_values() {
    const bool extremes = elementwise_ || subject_.bound.is_exact();
    for (const DType dtype : members(dtypes::all)) {
      for (const int sample : elementwise_ ? std::vector{0} : subject_.valid_samples) {
        const auto add_with = [&](const char* name, Values values) -> Recipe& {
          Recipe& recipe = add("values/", name, "/", sample, "/", dtype);
          recipe.sample = sample;
          recipe.dtype = dtype;
          recipe.values = values;
          return recipe;
        };
        add_with("sprinkled", Values::sprinkled);
        if (extremes || category(dtype) == Category::integer) add_with("wide", Values::wide).elements = 2000;
        if (extremes) add_with("special", Values::special).elements = special_elements();
      }
    }
  }

  /// Enough for the operands to meet in every combination of special values.
  std::int64_t special_elements() const {
    std::int64_t count = 2 * kSpecialCount;
    for (int operand = 1; operand < std::clamp<std::int64_t>(tensor_count_, 2, 3); ++operand) count *= kSpecialCount;
    return count;
  }

  void add_mixed_dtypes() {
    for (const DType first : computing_) {
      for (const DType second : computing_) {
        if (first == second) continue;
        Recipe& recipe = add("mixed/", first, "/", second);
        recipe.dtype = first;
        recipe.other_dtype = second;
        recipe.values = random_.one_in(2) ? Values::sprinkled : Values::ordinary;
      }
    }
  }

  void add_settings(int position) {
    const OpdockArgDef& arg = subject_.args[position];
    const bool meets_dtype = elementwise_ || arg.type == OPDOCK_TYPE_OPERAND || arg.type == OPDOCK_TYPE_SCALAR ||
                             arg.type == OPDOCK_TYPE_DTYPE;
    const bool writable = (arg.flags & OPDOCK_ARG_WRITTEN) != 0;
    for (const Argument& value : writable ? std::vector<Argument>() : settings_for(arg)) {
      const std::string name = to_text("setting/", arg.name, "=", describe(value), "/");
      for (const DType dtype : meets_dtype ? computing_ : std::vector<DType>()) {
        Recipe& recipe = add(name, dtype);
        recipe.dtype = dtype;
        recipe.setting = {position, value};
        if (elementwise_) recipe.sample = 0;
        if (elementwise_) recipe.values = Values::sprinkled;
      }
      for (const int sample : meets_dtype ? std::vector<int>() : subject_.valid_samples) {
        Recipe& recipe = add(name, sample);
        recipe.sample = sample;
        recipe.setting = {position, value};
      }
    }
    Recipe& mistyped = add("mistyped/", arg.name);
    // A sparse constructor takes a list for its values, in Python.
    const TensorPattern* pattern = subject_.samples.front().tensor_at(position, 0);
    const bool takes_reals = arg.type == OPDOCK_TYPE_FLOATS || (pattern != nullptr && pattern->part == Part::values);
    mistyped.setting = {position, takes_reals ? Argument(DType::int8) : std::vector{0.5}};
    // Where one overload takes a float, another may take a list or a name.
    if (arg.type == OPDOCK_TYPE_FLOAT) mistyped.setting = {position, Scalar(std::complex(0.5, 1.0))};
    mistyped.error = OPDOCK_TYPE_ERROR;
  }

  void add_layouts() {
    for (const auto& [name, layout] : kStridedLayouts) {
      for (const int sample : subject_.valid_samples) {
        for (const bool all : {true, false}) {
          Recipe& recipe = add("layout/", name, all ? "/all/" : "/some/", sample);
          recipe.sample = sample;
          recipe.elements = all ? 150 : 3000;
          recipe.layouts = all ? std::vector{layout} : std::vector{layout, Layout::contiguous, any_layout()};
        }
      }
    }
  }

  void add_channels_last(int sample) {
    const auto add_with = [&](const auto& name) -> Recipe& {
      Recipe& recipe = add("layout/channels-last/", sample, "/", name);
      recipe.sample = sample;
      recipe.channels_last = true;
      recipe.elements = 1000;
      if (std::ranges::count(accepted_, DType::float32) > 0) recipe.dtype = DType::float32;
      return recipe;
    };
    for (const DType dtype : accepted_) add_with(dtype).dtype = dtype;
    for (const std::int64_t elements : {150, 40'000}) add_with(elements).elements = elements;
    add_with("sprinkled").values = Values::sprinkled;
    if (subject_.is(OPDOCK_OP_HAS_OUT)) add_with("out").output = Output::fresh;
  }

  void add_outputs() {
    for (const auto& [name, output] : kOutputs) {
      const bool refused = output >= Output::misshapen;
      if (writes_ && (output == Output::converted || output == Output::misshapen || output == Output::narrower)) {
        continue;
      }
      for (const DType dtype : refused ? std::vector{DType::float32, random_.pick(accepted_)} : accepted_) {
        Recipe& recipe = refused ? add("out/", name, "/", recipes_.size()) : add("out/", name, "/", dtype);
        recipe.dtype = dtype;
        recipe.output = output;
        if (random_.one_in(2)) recipe.sample = 0;
      }
    }
  }

  /// Thresholds lie at or near powers of two. Each is met from below and above by plain calls, and by an awkward one.
  void add_sizes() {
    const DType usual = std::ranges::count(accepted_, DType::float32) > 0 ? DType::float32 : accepted_.back();
    for (int power = 1; power <= kLargestPower; ++power) {
      const std::int64_t size = std::int64_t{1} << power;
      for (const std::int64_t elements : {size - 1, size, size + 1}) {
        if (power > 12 && elements == size) continue;
        Recipe& recipe = add("size/", power, "/", elements);
        recipe.elements = elements;
        if (elements != size + 1) recipe.dtype = usual;
        if (elementwise_) recipe.sample = 1;
      }
      Recipe& awkward = add("size/", power, "/awkward");
      awkward.elements = size + random_.below(size / 2);
      awkward.layouts = {Layout::contiguous, any_layout(), any_layout()};
      if (subject_.is(OPDOCK_OP_HAS_OUT) || writes_) {
        awkward.output = random_.pick(std::array{Output::returned, Output::strided, Output::in_place, Output::ahead});
      }
    }
  }

  void add_large(int sample) {
    const auto add_with = [&](const char* name, DType dtype, std::int64_t elements) -> Recipe& {
      Recipe& recipe = add("large/", name, "/", sample, "/", dtype);
      recipe.sample = sample;
      recipe.dtype = dtype;
      recipe.elements = elements + random_.below(elements / 8);
      return recipe;
    };
    for (const DType dtype : accepted_) {
      if (size_of(dtype) <= 4 && !dtypes::storage_only.contains(dtype)) add_with("threaded", dtype, kThreadedElements);
    }
    const DType wide = std::ranges::count(accepted_, DType::float64) > 0 ? DType::float64 : accepted_.back();
    add_with("streamed", wide, kStreamedBytes / size_of(wide));
    Recipe& awkward = add_with("awkward", wide, kStreamedBytes / size_of(wide));
    awkward.layouts = {Layout::shifted, Layout::transposed, Layout::padded};
    if (subject_.is(OPDOCK_OP_HAS_OUT)) awkward.output = Output::strided;
  }

  Layout any_layout() { return random_.pick(kStridedLayouts).value; }

  const Subject& subject_;
  std::uint64_t seed_;
  Random random_;
  bool elementwise_;
  std::vector<DType> computing_;
  std::vector<DType> accepted_;
  std::int64_t tensor_count_;
  bool writes_;
  std::vector<Recipe> recipes_;
};

}  // namespace

std::vector<Recipe> list_recipes(const Subject& subject, std::uint64_t seed, DTypeSet drawn) {
  return Planner(subject, seed, drawn).plan();
}

}  // namespace opdock::cases
