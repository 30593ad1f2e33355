// Sets of layouts, for arguments and kernels.
#pragma once

#include <opdock/schema.h>

#include <cstdint>

namespace opdock::core {

using LayoutSet = std::uint8_t;

constexpr LayoutSet layout_bit(std::int32_t layout) { return static_cast<LayoutSet>(1U << layout); }

inline constexpr LayoutSet kStrided = layout_bit(OPDOCK_LAYOUT_STRIDED);

constexpr LayoutSet layouts_of(const OpdockArgDef& arg) {
  const int sparse = ((arg.flags & OPDOCK_ARG_CSR) != 0 ? layout_bit(OPDOCK_LAYOUT_CSR) : 0) |
                     ((arg.flags & OPDOCK_ARG_COO) != 0 ? layout_bit(OPDOCK_LAYOUT_COO) : 0);
  return sparse != 0 ? static_cast<LayoutSet>(sparse) : kStrided;
}

}  // namespace opdock::core
