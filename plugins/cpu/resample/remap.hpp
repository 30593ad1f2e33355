// What `interpolate` takes from the kernel of `pad`.
#pragma once

#include <opdock/args/resampling.hpp>
#include <opdock/families/mapped_axes.hpp>

namespace opdock::cpu::inline OPDOCK_ISA::resample {

/// The nearest modes, on what `map_densely` gives. The input may have stepped rows.
void take_nearest(const args::interpolate& args, MappedAxes& axes, const Tensor& input, const Tensor& result);

}  // namespace opdock::cpu::inline OPDOCK_ISA::resample
