#include "cases/case.hpp"

#include <algorithm>
#include <array>
#include <opdock/families/channels_last.hpp>
#include <opdock/promotion.hpp>
#include <tuple>

#include "cases/elements.hpp"
#include "cases/sparse.hpp"

namespace opdock::cases {
namespace {

/// A whole number of elements in every dtype.
constexpr std::int64_t kOverlapShift = 16;
/// How many times its largest tensor a sum of products may cost.
constexpr std::int64_t kProductDepth = 32;

bool is_written(const OpdockArgDef& arg) { return (arg.flags & OPDOCK_ARG_WRITTEN) != 0; }

Tensor model_of(IntSpan shape, DType dtype) { return Tensor::allocate(shape, dtype, kMeta); }

Tensor read_only_view(const Tensor& tensor) {
  OpdockTensor view = *tensor.handle();
  view.flags = OPDOCK_TENSOR_READ_ONLY;
  OpdockTensor* handle = nullptr;
  const auto release = [](void* owner) { opdock_api->tensor_release(static_cast<OpdockTensor*>(owner)); };
  check(opdock_api->tensor_wrap(&view, release, tensor.handle(), &handle));
  opdock_api->tensor_retain(tensor.handle());
  return Tensor::adopt(handle);
}

/// Starts from tensors on `meta`, and then gives each its memory and values.
class Builder {
 public:
  Builder(Case& built, const Recipe& recipe)
      : case_(built),
        subject_(*built.subject),
        recipe_(recipe),
        sample_(subject_.samples[recipe.sample]),
        random_(recipe.seed, to_text(subject_.def->name, " ", recipe.name)) {}

  void build() {
    case_.error = std::max(sample_.error, recipe_.error);
    sketch_arguments();
    if (recipe_.output != Output::returned) place_outputs();
    place_inputs();
    case_.arena.seal();
    case_.originals = case_.arguments;
    for_each_tensor(case_.originals, [&](Tensor& tensor, std::size_t) {
      tensor = map_parts(tensor, [&](const Tensor& part) { return case_.arena.original(part); });
    });
  }

 private:
  void sketch_arguments() {
    const std::int64_t work = recipe_.elements * (subject_.bound.terms || !sample_.cost.empty() ? kProductDepth : 1);
    symbols_ = sample_.draw_symbols({.elements = recipe_.elements, .work = work, .skew = 0.8}, random_);
    for (const auto& [symbol, size] : recipe_.fixed_symbols) symbols_[symbol] = size;

    bool has_tensor = false;
    Structures structures(random_, recipe_.sparse_layout);
    for (const Pattern& pattern : sample_.arguments) {
      const DType dtype = has_tensor ? recipe_.other_dtype.value_or(recipe_.dtype) : recipe_.dtype;
      case_.arguments.push_back(instantiate(pattern, symbols_, dtype));
      const auto* tensor = std::get_if<TensorPattern>(&pattern);
      if (tensor != nullptr && tensor->part != Part::none) {
        auto& model = std::get<Tensor>(case_.arguments.back());
        model = structures.draw(*tensor, model, subject_.args[case_.arguments.size() - 1]);
      }
      has_tensor |= tensor != nullptr ? !tensor->dtype : std::holds_alternative<std::vector<TensorPattern>>(pattern);
    }
    const int dtype_position = subject_.find_argument(OPDOCK_TYPE_DTYPE);
    if (!has_tensor && dtype_position >= 0 && std::holds_alternative<Omitted>(case_.arguments[dtype_position])) {
      case_.arguments[dtype_position] = recipe_.dtype;
    }
    const int generator_position = subject_.find_argument(OPDOCK_TYPE_GENERATOR);
    if (generator_position >= 0 && std::holds_alternative<Omitted>(case_.arguments[generator_position])) {
      case_.arguments[generator_position] =
          std::vector{static_cast<std::int64_t>(random_.bits()), static_cast<std::int64_t>(random_.bits())};
    }
    if (recipe_.setting) case_.arguments[recipe_.setting->position] = recipe_.setting->value;
  }

  void place_outputs() {
    Tensor* written = nullptr;
    Tensor* input = nullptr;
    for_each_tensor(case_.arguments, [&](Tensor& tensor, std::size_t position) {
      Tensor*& first = is_written(subject_.args[position]) ? written : input;
      // Indices and masks laid over a written argument would leave bytes in it that are no elements.
      const TensorPattern* pattern = sample_.tensor_at(position, 0);
      const bool selects = subject_.args[position].type == OPDOCK_TYPE_CONDITION ||
                           (written != nullptr && pattern != nullptr && pattern->dtype);
      if (first == nullptr && !selects && tensor.device().is_meta()) first = &tensor;
    });
    if (written != nullptr) {
      *written = place_output(*written, input);
      return;
    }
    for (const Tensor& result : infer_results(subject_, case_.arguments)) {
      if (result.is_sparse()) return;
      case_.outs.push_back(place_output(result, std::exchange(input, nullptr)));
    }
  }

  /// Also places `input`, if the two are to overlap.
  Tensor place_output(const Tensor& result, Tensor* input) {
    switch (recipe_.output) {
      case Output::strided: return place(result, random_.pick(kWritableLayouts));
      case Output::converted: return place(model_of(result.shape(), other_dtype_for(result.dtype())));
      case Output::in_place: return place_over(result, input, 0);
      case Output::ahead: return place_over(result, input, kOverlapShift);
      case Output::behind: return place_over(result, input, -kOverlapShift);
      case Output::misshapen: return refused(OPDOCK_VALUE_ERROR, place(model_of({result.numel() + 1}, result.dtype())));
      case Output::read_only: return refused(OPDOCK_VALUE_ERROR, read_only_view(place(result)));
      case Output::narrower:
        if (result.dtype() == DType::boolean) return place(result);
        return refused(OPDOCK_TYPE_ERROR, place(model_of(result.shape(), DType::boolean)));
      case Output::broadcast:
        if (result.numel() < 2) return place(result);
        return refused(OPDOCK_VALUE_ERROR, place(result).as_strided(result.shape(), Dims(result.ndim(), 0)));
      default: return place(result, recipe_.channels_last ? Layout::channels_last : Layout::contiguous);
    }
  }

  Tensor place(const Tensor& model, Layout layout = Layout::contiguous) {
    return case_.arena.place(model, layout, random_);
  }

  Tensor place_over(const Tensor& result, Tensor* input, std::int64_t shift) {
    if (input == nullptr) return place(result);
    Tensor output;
    std::tie(*input, output) = case_.arena.place_overlapping(*input, result, shift);
    return output;
  }

  Tensor refused(OpdockStatus error, Tensor output) {
    case_.error = error;
    return output;
  }

  DType other_dtype_for(DType result) {
    while (true) {
      const auto dtype = static_cast<DType>(random_.below(OPDOCK_COMPLEX128 + 1));
      if (dtype != result && can_cast(result, dtype)) return dtype;
    }
  }

  Tensor place_copy(const Tensor& source, Layout layout) {
    Tensor placed = place(source, layout == Layout::broadcast ? Layout::contiguous : layout);
    Cursor from(source);
    Cursor to(placed);
    for (std::int64_t index = 0; index < source.numel(); ++index, from.advance(), to.advance()) to.set(from.get());
    return placed;
  }

  /// Places a sparse tensor or a part of one, whose indices are drawn, and fills in its values.
  void place_entries(Tensor& tensor, Part part, Layout layout, Filling filling) {
    filling.density = 1;
    if (part == Part::values) {
      tensor = place(tensor, layout);
      fill(tensor, filling, random_);
    } else if (part != Part::whole) {
      tensor = place_copy(tensor, layout);
    } else {
      const Layout dense = layout == Layout::contiguous ? layout : Layout::shifted;
      // Memory that holds indices is read-only to ops, and these wrappers keep that from the arena's own tensors.
      tensor = with_each_part(tensor, [&](const Tensor& each) {
        return &each == &tensor.values() ? place(each, dense) : read_only_view(place_copy(each, dense));
      });
      fill(tensor.values(), filling, random_);
    }
  }

  void place_inputs() {
    Filling filling{.values = recipe_.values};
    std::vector<std::size_t> placed(case_.arguments.size());
    for_each_tensor(case_.arguments, [&](Tensor& tensor, std::size_t position) {
      const OpdockArgDef& arg = subject_.args[position];
      const bool named = recipe_.channels_last && std::ranges::count(sample_.channels_last, position) > 0;
      const Layout layout = named ? Layout::channels_last : random_.pick(recipe_.layouts);
      const TensorPattern* pattern = sample_.tensor_at(position, placed[position]++);
      const bool invertible = pattern != nullptr && pattern->invertible;
      const bool cannot_repeat = layout == Layout::broadcast && (is_written(arg) || invertible);
      if (tensor.device().is_meta()) tensor = place(tensor, cannot_repeat ? Layout::contiguous : layout);
      if (named && position == sample_.channels_last.front()) case_.channels_last_input = tensor;
      filling.follow(pattern != nullptr ? *pattern : TensorPattern{}, symbols_);
      case_.fails_midway |= sample_.error == OPDOCK_INDEX_ERROR && !filling.range.empty();
      // Sprinkled divisors keep their zeros, which must be refused.
      filling.no_zero = (arg.flags & OPDOCK_ARG_DIVISOR) != 0 && recipe_.values != Values::sprinkled;
      if (pattern != nullptr && pattern->part != Part::none) {
        place_entries(tensor, pattern->part, layout, filling);
      } else {
        fill(tensor, filling, random_);
      }
      if (filling.period <= recipe_.elements) filling.period *= kSpecialCount;
    });
  }

  static constexpr std::array kWritableLayouts{Layout::transposed, Layout::padded, Layout::stepped, Layout::reversed};

  Case& case_;
  const Subject& subject_;
  const Recipe& recipe_;
  const Sample& sample_;
  Random random_;
  Symbols symbols_;
};

}  // namespace

Case::Case(const Subject& checked, const Recipe& recipe) : subject(&checked) { Builder(*this, recipe).build(); }

std::optional<std::string> Case::find_stray_write() const {
  if (error != OPDOCK_OK) return arena.find_stray_write(fails_midway ? outs : std::vector<Tensor>());
  std::vector<Tensor> written = outs;
  for_each_tensor(arguments, [&](const Tensor& tensor, std::size_t position) {
    if (is_written(subject->args[position])) written.push_back(tensor);
  });
  return arena.find_stray_write(written);
}

std::optional<std::string> Case::find_lost_layout(const Tensor& result) const {
  const Tensor& input = channels_last_input;
  if (!input.defined() || input.ndim() < 3 || result.ndim() != input.ndim() || is_channels_last(result)) return {};
  // A dimension of one element has no place in the order of the strides.
  if (std::ranges::min(input.shape().subspan(1)) < 2) return {};
  return to_text("the input is channels-last, but the result ", result.shape(), " has the strides ", result.strides());
}

std::vector<Tensor> infer_results(const Subject& subject, Arguments arguments) {
  for_each_tensor(arguments, [](Tensor& tensor, std::size_t) {
    tensor = map_parts(tensor, [](const Tensor& part) { return model_of(part.shape(), part.dtype()); });
  });
  const int device_position = subject.find_argument(OPDOCK_TYPE_DEVICE);
  if (device_position >= 0) arguments[device_position] = std::string("meta");
  std::vector<OpdockValue> values(arguments.size());
  std::ranges::transform(arguments, values.begin(), to_value);

  std::vector<OpdockValue> slots(subject.def->result_count);
  if (opdock_api->call(subject.op, values.data(), subject.def->arg_count, slots.data()) != OPDOCK_OK) return {};
  std::vector<Tensor> results;
  for (OpdockValue& slot : slots) {
    if (slot.kind == OPDOCK_VALUE_TENSOR) results.push_back(read<Tensor>(slot));
    opdock_api->value_release(&slot);
  }
  return results;
}

}  // namespace opdock::cases
