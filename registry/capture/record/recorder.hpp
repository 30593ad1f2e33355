// One capture under way: the storage behind each tensor that it meets, and the steps so far.
#pragma once

#include <cstdint>
#include <map>
#include <opdock/generator.hpp>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "capture/graph.hpp"
#include "capture/record/constants.hpp"
#include "capture/record/placeholder.hpp"
#include "hooks/capture.hpp"
#include "tensor/record.hpp"

namespace opdock::core {

struct Recording {
  Graph graph;
  /// The same program as the host's own calls, which are right however inputs and closed-over tensors share memory.
  std::vector<Step> careful;
};

/// Sets this thread's `capturing` and `recording` while it lives.
class RecorderScope {
 public:
  RecorderScope(Recorder* new_capturing, Recorder* new_recording);
  RecorderScope(const RecorderScope&) = delete;
  RecorderScope& operator=(const RecorderScope&) = delete;
  ~RecorderScope();

 private:
  std::pair<Recorder*, Recorder*> outer_;
};

class Recorder {
 public:
  explicit Recorder(std::span<const Tensor> constants) : constants_(constants) {}

  /// The placeholders for the captured function's inputs.
  std::vector<Tensor> begin(std::span<const Tensor> examples);
  Recording end(std::span<const Tensor> results);

  /// The host gets real CPU memory, to fill as it likes. Ops get placeholders.
  Tensor allocate(IntSpan shape, DType dtype, Device device, const OpdockTensor* order_like);
  /// Memory whose contents a placeholder that no step has used yet starts with.
  void* elements_to_fill(const Tensor& placeholder);
  /// For any tensor: a placeholder of this capture.
  Tensor stand_in(const Tensor& tensor);

  /// Adds the strided tensors of `value` to the uses of `step`.
  void add_uses(Step& step, const OpdockValue& value, bool reads, bool writes);
  void add(Step step);
  void add_careful(Step step) { made_.careful.push_back(std::move(step)); }
  std::size_t step_count() const { return made_.graph.steps.size(); }
  /// Forgets the latest steps, those of a call that has failed.
  void keep_steps(std::size_t count);
  StorageId storage_count() const { return static_cast<StorageId>(made_.graph.storages.size()); }

  /// A generator that the captured function has made, and the one that careful steps use in its place.
  struct NewGenerator {
    Generator own;
    Generator twin;
  };
  std::map<const OpdockGenerator*, NewGenerator> new_generators;

  bool was_asked_for_values = false;  ///< by the host's latest call

 private:
  /// Real memory that the captured function has reached, or made and filled.
  struct Outer {
    Tensor memory;
    Tensor placeholder{};  ///< of all its bytes; made at the first use
    bool is_literal = false;
    Tensor snapshot{};  ///< of a literal, at its latest use
  };
  struct Progress {
    bool is_used = false;
    bool is_written = false;
    Tensor filling{};  ///< see elements_to_fill
  };

  Tensor add_storage(Storage storage, Tensor blank, std::int64_t misalignment = 0);
  Tensor add_storage(Storage storage, std::int64_t misalignment = 0);
  Tensor add_constant(const Tensor& bytes);
  Tensor add_input(const Tensor& example);
  void start_with(const Tensor& placeholder, const Tensor& bytes);
  Tensor stand_in_for_constant(const Tensor& tensor);
  void refuse_lasting_literals(std::span<const Tensor> results);
  void refresh(Outer& literal);
  Use use_of(const Tensor& tensor, bool reads, bool writes);

  Recording made_;
  Placeholders placeholders_;
  std::vector<Progress> progress_;  ///< per storage
  std::unordered_map<const TensorRecord*, Outer> outer_;
  Constants constants_;
  std::vector<Tensor> inputs_;
};

}  // namespace opdock::core
