// The longer formulas of tools.yaml.
#pragma once

namespace specimen::formula {

template <class V>
V twice_the_gap(const V& value) {
  return gap(value, 1) * 2;
}

}  // namespace specimen::formula
