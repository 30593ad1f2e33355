#include "plans.hpp"

#include <nanobind/stl/unique_ptr.h>

#include <algorithm>
#include <array>
#include <boost/scope/defer.hpp>
#include <opdock/capture.hpp>
#include <optional>
#include <unordered_map>
#include <vector>

#include "capturing.hpp"
#include "long_calls.hpp"
#include "results.hpp"
#include "structure.hpp"
#include "tensor_object.hpp"

namespace opdock::python {
namespace {

using nb::literals::operator""_a;
using FlatPlan = CapturedPlan<std::vector<Tensor>>;

/// What a step costs apart from its elements, in the unit of kLongWork.
constexpr int kWorkOfStep = 64;

std::vector<Tensor> tensors_of(const TensorObjects& objects) {
  std::vector<Tensor> tensors;
  for (const nb::object& object : objects) tensors.push_back(tensor_of(object));
  return tensors;
}

std::vector<Tensor> to_constants(nb::handle given) {
  if (const nb::object lone = as_tensor_object(given); lone.is_valid()) return {tensor_of(lone)};
  const bool is_mapping = nb::isinstance(given, nb::module_::import_("collections.abc").attr("Mapping"));
  const nb::tuple items(is_mapping ? given.attr("values")() : nb::borrow(given));
  TensorObjects tensors;
  std::ignore = Structure(items, "constants", tensors);
  return tensors_of(tensors);
}

class Plan {
 public:
  Plan(nb::handle function, const nb::args& examples, const CaptureOptions& options) {
    TensorObjects leaves;
    inputs_ = Structure(examples, "inputs", leaves);
    const std::vector<Tensor> tensors = tensors_of(leaves);
    const auto body = [&](std::span<const Tensor> placeholders) {
      const nb::gil_scoped_acquire gil;
      return record(function, placeholders);
    };
    // Folding and packing take long, and may wait for a device.
    without_gil([&] { plan_.emplace(options, body, tensors); });
    const OpdockPlanInfo info = plan_->info();
    is_long_ = info.waiting_steps > 0 || info.touched_elements + (kWorkOfStep * info.steps) >= kLongWork ||
               std::ranges::any_of(tensors, [](const Tensor& input) { return is_accelerator(input.device()); });
  }
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  ~Plan() {
    without_gil([this] { plan_.reset(); });
  }

  const FlatPlan& flat() const { return *plan_; }

  nb::object replay(nb::handle arguments) const {
    TensorObjects given;
    inputs_.take(arguments, given);
    boost::container::small_vector<OpdockTensor*, 8> handles;
    for (const nb::object& object : given) handles.push_back(tensor_of(object).handle());

    boost::container::small_vector<Tensor, 4> results(returned_input_.size());
    const auto run = [&] {
      plan_->replay({reinterpret_cast<const Tensor*>(handles.data()), handles.size()}, results.data());
    };
    is_long_ ? without_gil(run) : run();

    TensorObjects objects;
    for (std::size_t index = 0; index < results.size(); ++index) {
      const std::optional<std::size_t> input = returned_input_[index];
      Tensor& result = results[index];
      objects.push_back(input ? wrap_unless_same(std::move(result), given[*input].ptr()) : wrap(std::move(result)));
    }
    issue_warnings();
    nb::object* next = objects.data();
    return results_.build(next);
  }

 private:
  std::vector<Tensor> record(nb::handle function, std::span<const Tensor> placeholders) {
    ++captures_under_way;
    const boost::scope::defer_guard leave([] { --captures_under_way; });
    TensorObjects given;
    std::unordered_map<const OpdockTensor*, std::size_t> positions;
    for (const Tensor& placeholder : placeholders) {
      positions.emplace(placeholder.handle(), given.size());
      given.push_back(wrap(placeholder));
    }
    nb::object* next = given.data();
    const nb::object arguments = inputs_.build(next);
    const nb::object returned = checked(PyObject_CallObject(function.ptr(), arguments.ptr()));
    if (!still_holds(arguments, placeholders)) {
      fail<ValueError>(
          "capture: the function changed a list or dict among its inputs, which replays would not repeat; write its "
          "tensors in place, or return new ones");
    }

    TensorObjects leaves;
    results_ = Structure(returned, "result", leaves);
    for (const nb::object& leaf : leaves) {
      const auto found = positions.find(tensor_of(leaf).handle());
      returned_input_.push_back(found != positions.end() ? std::optional(found->second) : std::nullopt);
    }
    return tensors_of(leaves);
  }

  bool still_holds(nb::handle arguments, std::span<const Tensor> placeholders) const {
    TensorObjects held;
    try {
      inputs_.take(arguments, held);
    } catch (const Error&) {
      return false;
    }
    return std::ranges::equal(tensors_of(held), placeholders, {}, &Tensor::handle, &Tensor::handle);
  }

  Structure inputs_;
  Structure results_;
  std::vector<std::optional<std::size_t>> returned_input_;  ///< for each result, the input that it was, if any
  bool is_long_ = true;
  std::optional<FlatPlan> plan_;
};

PyObject* call_plan(PyObject* self, PyObject* arguments, PyObject* keywords) {
  return as_slot([&] {
    if (!nb::inst_ready(self)) fail<TypeError>("only opdock.capture makes a plan");
    if (keywords != nullptr && PyDict_GET_SIZE(keywords) != 0) fail<TypeError>("a plan takes its inputs by position");
    return nb::inst_ptr<Plan>(self)->replay(arguments);
  });
}

std::unique_ptr<Plan> capture_function(nb::handle function, const nb::args& examples, nb::handle constants, bool fuse) {
  if (PyCallable_Check(function.ptr()) == 0) {
    fail<TypeError>("capture: 'fn' must be callable, got ", name_of_type(function));
  }
  auto plan = std::make_unique<Plan>(function, examples, CaptureOptions{to_constants(constants), fuse});
  issue_warnings();
  return plan;
}

nb::object to_graphviz(const Plan& plan, nb::handle path) {
  const nb::object text = decode(plan.flat().to_graphviz());
  if (!path.is_none()) nb::module_::import_("pathlib").attr("Path")(path).attr("write_text")(text, "utf-8");
  return text;
}

}  // namespace

void define_plans(nb::module_& module) {
  constexpr std::array kFields{"input_count",    "result_count",     "recorded_steps", "dead_steps",
                               "folded_steps",   "fused_steps",      "steps",          "workspace_bytes",
                               "constant_bytes", "touched_elements", "waiting_steps"};
  const nb::handle record = make_named_tuple_type("opdock.PlanInfo", kFields);
  module.attr("PlanInfo") = record;
  const auto info_of = [record](const Plan& plan) {
    const OpdockPlanInfo info = plan.flat().info();
    return record(nb::make_tuple(info.input_count, info.result_count, info.recorded_steps, info.dead_steps,
                                 info.folded_steps, info.fused_steps, info.steps, info.workspace_bytes,
                                 info.constant_bytes, info.touched_elements, info.waiting_steps));
  };

  static const std::array kSlots{make_slot(Py_tp_call, call_plan), PyType_Slot{}};
  nb::class_<Plan>(module, "Plan", nb::is_final(), nb::is_generic(), nb::type_slots(kSlots.data()),
                   "What `capture` recorded. Call it as the function, from any number of threads at once.")
      .def_prop_ro("info", info_of, "How many steps it recorded, dropped, folded, fused and runs, and its memory.")
      .def("to_graphviz", to_graphviz, "path"_a = nb::none(),
           "Its steps as a graph in the DOT language, which is also written to `path` if that is given.")
      .def("__str__", [](const Plan& plan) { return decode(plan.flat().to_string()); })
      .def("__repr__",
           [](const Plan& plan) { return decode(to_text("<opdock.Plan of ", plan.flat().info().steps, " steps>")); })
      .attr("__module__") = "opdock";

  module.def("capture", capture_function, "fn"_a.none(), "example_inputs"_a, "constants"_a = nb::tuple(),
             "fuse"_a = true,
             "Records the ops of `fn` for inputs like the examples, and returns a Plan that replays them. Tensors that "
             "`fn` closes over are read at each replay, but for `constants`, which are copied now.");
  module.def("is_capturing", is_capturing, "Whether this thread is inside a function that is being captured.");
}

}  // namespace opdock::python
