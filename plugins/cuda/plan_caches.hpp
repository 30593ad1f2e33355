// What the vendor's libraries have worked out for the shapes that they have met.
#pragma once

#include <cstdint>
#include <opdock/plugin.hpp>

namespace opdock::gpu {

inline constexpr std::int64_t kMostPlans = 1024;

void add_product_plans(Registrar& registrar);
void add_convolution_plans(Registrar& registrar);

}  // namespace opdock::gpu
