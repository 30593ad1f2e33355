// Recording work as a graph of the vendor's, for <opdock/device_graph.h>.
#pragma once

#include <opdock/device_graph.h>

#include <cstdint>
#include <optional>

namespace opdock::gpu {

/// Null if the vendor's runtime has no graphs.
const OpdockDeviceGraphDef* graph_def();

/// The stream on which work that is queued on `stream` will run: itself, unless it is a recording one.
const OpdockStream* running_stream(const OpdockStream* stream);

/// For a call on a recording stream: a word of device memory that is zero whenever a launch gets there. Else null.
std::uint64_t* recorded_flag(const OpdockStream& stream);

/// While it lives, a thread that is recording may allocate, and wait for other streams. That is right only for what
/// does not have to be repeated by each launch. Its device is the current one.
class Unrecorded {
 public:
  Unrecorded();
  Unrecorded(const Unrecorded&) = delete;
  Unrecorded& operator=(const Unrecorded&) = delete;
  ~Unrecorded();

 private:
  std::optional<int> previous_mode_;
};

}  // namespace opdock::gpu
