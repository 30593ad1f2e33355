#include "capture/passes/claims_run.hpp"

#include <opdock/error.hpp>
#include <utility>

#include "capture/replay/run_step.hpp"
#include "device/types.hpp"
#include "dispatch/copies.hpp"
#include "support/messages.hpp"
#include "support/printable.hpp"
#include "tensor/record.hpp"

namespace opdock::core {

ClaimedFusion::ClaimedFusion(const OpdockClaim& claim, std::shared_ptr<void> state, const Plugin& plugin, Device device)
    : claim_(claim),
      state_(std::move(state)),
      label_(printable(claim.label != nullptr ? claim.label : "")),
      plugin_(plugin),
      device_(device) {}

std::string ClaimedFusion::name() const {
  return to_text("'", label_, "' of the plugin '", plugin_.manifest.name, "'");
}

void ClaimedFusion::add_step(const Graph& graph, const Step& step, const OpdockOp& op, std::vector<Use>& uses) {
  if (ops_.empty() && may_decline()) {
    for (std::size_t index = claim_.read_count; index < listed_uses(); ++index) {
      made_[uses[index].storage].written_as = index;
    }
  }
  ops_.push_back(&op);
  if (!may_decline()) return;
  for (const Use& use : step.uses) {
    if (use.writes) made_[use.storage].bytes = graph.storages[use.storage].bytes;
    if (const auto made = made_.find(use.storage); made != made_.end()) {
      made->second.last_step = recorded_.size();
    } else {
      uses.push_back(use);
    }
  }
  recorded_.push_back(step);
}

void ClaimedFusion::run(std::span<const Tensor> tensors) const {
  OpdockStatus status = enter(tensors);
  if (status == OPDOCK_DECLINED && may_decline()) {
    run_recorded(tensors);
    return;
  }
  if (status == OPDOCK_DECLINED) {
    status = record_error(OPDOCK_PLUGIN_ERROR, "it declined, and was claimed without OPDOCK_CLAIM_MAY_DECLINE");
  }
  if (status != OPDOCK_OK) check(blame(name(), status));
}

OpdockStatus ClaimedFusion::enter(std::span<const Tensor> tensors) const {
  const auto* const handles = reinterpret_cast<OpdockTensor* const*>(tensors.data());
  OpdockFusedCall call{.struct_size = sizeof(OpdockFusedCall),
                       .read_count = claim_.read_count,
                       .write_count = claim_.write_count,
                       .reads = handles,
                       .writes = handles + claim_.read_count,
                       .scratch = claim_.scratch_bytes > 0 ? tensors[listed_uses()].raw_data() : nullptr,
                       .state = claim_.state,
                       .stream = nullptr};
  if (device_.is_cpu()) return claim_.run(&call);

  const DeviceMemory::Access access(accelerator_of(device_).memory);
  for (const Tensor& tensor : tensors.first(claim_.read_count)) access.read(device_buffer_of(tensor));
  for (const Tensor& tensor : tensors.first(own_uses()).subspan(claim_.read_count)) {
    access.write(device_buffer_of(tensor));
  }
  call.stream = &access.stream();
  return claim_.run(&call);
}

/// The workspace has no room for the steps' results, so these are allocated as eager calls would.
void ClaimedFusion::run_recorded(std::span<const Tensor> tensors) const {
  std::unordered_map<StorageId, Storage> live;
  std::size_t next_operand = own_uses();
  for (std::size_t index = 0; index < recorded_.size(); ++index) {
    const Step& step = recorded_[index];
    std::vector<Tensor> bound;
    for (const Use& use : step.uses) {
      if (use.writes) live[use.storage].memory = allocate_tensor({made_.at(use.storage).bytes}, DType::uint8, device_);
      bound.push_back(made_.contains(use.storage) ? real_view(live[use.storage], use) : tensors[next_operand++]);
    }
    run_step(step, bound);
    for (std::size_t use = 0; use < bound.size(); ++use) {
      const auto found = made_.find(step.uses[use].storage);
      if (found == made_.end()) continue;
      const Made& made = found->second;
      if (step.uses[use].writes && made.written_as) copy_into(tensors[*made.written_as], Value(bound[use]));
      if (made.last_step == index) live.erase(found->first);
    }
  }
}

}  // namespace opdock::core
