#include "checker/case_trials.hpp"

#include <algorithm>
#include <memory>
#include <opdock/thread_count.hpp>
#include <optional>

#include "cases/describe.hpp"
#include "checker/invoke.hpp"
#include "checker/leaks.hpp"
#include "checker/reference.hpp"
#include "checker/side_stream.hpp"
#include "checker/verdict.hpp"

namespace opdock::checker {
namespace {

using cases::Case;
using cases::Layout;
using cases::Output;
using cases::Recipe;

/// A device may be too small for a case of more elements.
constexpr std::int64_t kElementsThatMustFit = 1 << 19;

bool is_strided(const Recipe& recipe) {
  return recipe.output == Output::strided || recipe.channels_last ||
         std::ranges::any_of(recipe.layouts, [](Layout layout) { return layout > Layout::shifted; });
}

Recipe without_strides(Recipe recipe) {
  recipe.layouts = {Layout::contiguous};
  recipe.channels_last = false;
  if (recipe.output == Output::strided) recipe.output = Output::fresh;
  return recipe;
}

/// A sample as its author wrote it, in some dtype.
bool is_plain_sample(const Recipe& recipe) {
  return recipe.name == to_text("sample/", recipe.sample, "/", recipe.dtype);
}

class Examiner {
 public:
  explicit Examiner(const Share& share)
      : share_(share),
        subject_(share.op),
        stream_(side_stream(share.device)),
        must_decompose_(share.defines_op && decomposes_on_cpu(share.def())) {}

  /// Leaves out what the core refuses by itself, and the dtypes that are others' business.
  std::vector<Recipe> recipes(std::uint64_t seed) const {
    std::vector<Recipe> list = cases::list_recipes(subject_, seed, share_.dtypes);
    std::erase_if(list, [&](const Recipe& recipe) {
      const bool served =
          share_.dtypes.contains(recipe.dtype) || (recipe.other_dtype && share_.dtypes.contains(*recipe.other_dtype));
      return !served || recipe.error != OPDOCK_OK || recipe.output >= Output::misshapen;
    });
    for (Recipe& recipe : list) recipe.sparse_layout = only_layout_served(share_, recipe.dtype);
    // A kernel cannot tell `out=` from a new result, and only the former lies between guards.
    for (Recipe& recipe : list) {
      if (recipe.channels_last) continue;  // Only a new result shows whether the layout is kept.
      if (recipe.output == Output::returned && subject_.is(OPDOCK_OP_HAS_OUT)) recipe.output = Output::fresh;
    }
    return list;
  }

  bool examine(const Recipe& recipe, const Announce& announce) const {
    const Stream* stream = cases::Random(recipe.seed, recipe.name).one_in(2) ? stream_.get() : nullptr;
    // The reference of a random op runs on one thread.
    const ThreadCount threads(std::max(num_threads(), subject_.is_random() ? 2 : 1));
    try {
      return judge(recipe, stream, announce);
    } catch (const MemoryError&) {
      if (recipe.elements <= kElementsThatMustFit) throw;
      return false;
    } catch (const Fault& fault) {
      if (fault.kind == faults::kUnsynchronised || fault.kind == faults::kError || fault.kind == faults::kMissingError)
        throw;
      if (stream != nullptr && passes(recipe)) {
        throw Fault(faults::kUnsynchronised, to_text("it is right only on the default stream: ", fault.what()));
      }
      if (subject_.is_random() && passes_on_one_thread(recipe)) throw Fault(faults::kThreadDependent, fault.what());
      const bool misplaces =
          fault.kind != faults::kLostNan && fault.kind != faults::kChangedInput && fault.kind != faults::kLostLayout;
      if (misplaces && is_strided(recipe) && passes(without_strides(recipe)))
        throw Fault(faults::kIgnoredStrides, fault.what());
      throw;
    }
  }

  void look_for_leaks(const Recipe& recipe, const Announce& announce) const {
    check_for_leaks(share_.device, [&] {
      const Case posed(subject_, recipe);
      announce(cases::describe(posed));
      const Placement placed(posed, share_.device);
      invoke(share_.op, placed.arguments(), placed.outs());
      opdock_api->synchronize(share_.device);
    });
  }

 private:
  bool judge(const Recipe& recipe, const Stream* stream, const Announce& announce) const {
    const Case posed(subject_, recipe);
    std::optional<StreamScope> scope;
    if (stream != nullptr) scope.emplace(*stream);
    announce(cases::describe(posed) + (scope ? " on a second stream" : ""));

    const Placement placed(posed, share_.device);
    bool reached = false;
    Outcome outcome = invoke_watched(share_, placed.arguments(), placed.outs(), reached);
    std::vector<Tensor> outputs;
    // The error of work that was only queued comes with the next wait.
    if (const OpdockStatus late = guard([&] { outputs = placed.fetch(outcome.outputs); }); late != OPDOCK_OK) {
      outcome = {.status = late, .error = opdock_api->error_message()};
    }
    if (const auto fault = find_stray_write(posed)) throw Fault(*fault);
    if (outcome.succeeded() && posed.error == OPDOCK_OK && !reached) return false;
    if (outcome.status == OPDOCK_MEMORY_ERROR && recipe.elements > kElementsThatMustFit) return false;
    check_outcome(recipe, posed, outcome);
    if (posed.error != OPDOCK_OK) return false;

    const bool is_extreme = recipe.values != cases::Values::ordinary;
    const Expectation expected = expect(share_, posed, authority_for(share_) != Authority::itself || is_extreme,
                                        outcome.succeeded() && !is_extreme && !recipe.setting);
    if (expected.status == OPDOCK_OK && !outcome.succeeded()) throw Fault(faults::kError, outcome.error);
    if (expected.status == OPDOCK_PLUGIN_ERROR && must_decompose_) throw Fault(faults::kError, expected.error);
    if (!outcome.succeeded() || expected.status == OPDOCK_PLUGIN_ERROR) return false;  // The CPU has no kernel.
    if (expected.status != OPDOCK_OK) throw Fault(faults::kMissingError, "it must be refused: " + expected.error);

    const std::optional<Fault> fault = find_wrong_output(posed, outputs, expected.outputs);
    if (!fault) return true;
    let_stragglers_finish(share_.device);
    if (find_wrong_output(posed, placed.fetch(outcome.outputs), expected.outputs)) throw Fault(*fault);
    throw Fault(faults::kUnsynchronised, to_text("the result was right only after a pause; at first, ", fault->what()));
  }

  /// What needs no reference: whether the call is refused as its sample says, and keeps its layout.
  void check_outcome(const Recipe& recipe, const Case& posed, const Outcome& outcome) const {
    if (posed.error != OPDOCK_OK) {
      if (outcome.status == posed.error) return;
      throw Fault(faults::kMissingError, "its sample calls for an error of another kind than: " +
                                             (outcome.succeeded() ? "none" : outcome.error));
    }
    if (!outcome.succeeded() && must_accept(recipe, posed, outcome.status)) {
      throw Fault(faults::kError, "it refuses its own sample: " + outcome.error);
    }

    for (const Tensor& output : outcome.outputs) {
      if (const auto complaint = posed.find_lost_layout(output)) throw Fault(faults::kLostLayout, *complaint);
    }
  }

  /// The reference of the plugin's own op shares its rule and decomposition, so it would refuse the call too.
  bool must_accept(const Recipe& recipe, const Case& posed, OpdockStatus refusal) const {
    if (!share_.defines_op || subject_.is(OPDOCK_OP_ELEMENTWISE) || !is_plain_sample(recipe)) return false;
    const bool rule_refuses_dtype =
        refusal == OPDOCK_TYPE_ERROR && cases::infer_results(subject_, posed.arguments).empty();
    return !rule_refuses_dtype;
  }

  bool passes(const Recipe& recipe) const {
    return guard([&] { judge(recipe, nullptr, [](const std::string&) {}); }) == OPDOCK_OK;
  }

  bool passes_on_one_thread(const Recipe& recipe) const {
    const ThreadCount one(1);
    return passes(recipe);
  }

  Share share_;
  cases::Subject subject_;
  std::unique_ptr<Stream> stream_;
  bool must_decompose_;
};

}  // namespace

std::vector<Trial> case_trials(const Share& share, std::uint64_t seed) {
  const auto examiner = std::make_shared<Examiner>(share);
  std::vector<Trial> trials;
  std::vector<Trial> leak_trials;
  for (const Recipe& recipe : examiner->recipes(seed)) {
    trials.push_back(
        {recipe.name, recipe.elements, [examiner, recipe](std::int64_t elements, const Announce& announce) {
           Recipe sized = recipe;
           sized.elements = elements;
           return examiner->examine(sized, announce);
         }});
    if (recipe.sample != 0 || !is_plain_sample(recipe)) continue;
    leak_trials.push_back(
        {to_text("leak/", recipe.dtype), 0, [examiner, recipe](std::int64_t, const Announce& announce) {
           examiner->look_for_leaks(recipe, announce);
           return false;
         }});
  }
  trials.insert(trials.end(), leak_trials.begin(), leak_trials.end());
  return trials;
}

}  // namespace opdock::checker
