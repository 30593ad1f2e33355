// The SDK's dtypes and groups, by name.
#include "signature/dtypes.hpp"

#include <array>
#include <opdock/dtype.hpp>
#include <utility>

namespace opgen {
namespace {

constexpr std::array<std::pair<std::string_view, opdock::DTypeSet>, 4> kGroups{{
    {"integer", opdock::dtypes::integer},
    {"floating", opdock::dtypes::floating},
    {"complex", opdock::dtypes::complex},
    {"all", opdock::dtypes::all},
}};

}  // namespace

OpdockDTypeSet dtype_set(std::string_view name, const Location& at) {
  if (const auto dtype = opdock::parse_dtype(name)) return opdock::DTypeSet(*dtype).bits;
  std::vector<std::string_view> known = dtype_names();
  for (const auto& [group, members] : kGroups) {
    if (group == name) return members.bits;
    known.push_back(group);
  }
  refuse(at, "unknown dtype '{}'{}", name, suggest_or_list(name, known));
}

std::vector<std::string_view> dtype_names(OpdockDTypeSet set) {
  std::vector<std::string_view> names;
  for (int index = 0; index < opdock::kDTypeCount; ++index) {
    const auto dtype = static_cast<opdock::DType>(index);
    if (opdock::DTypeSet(set).contains(dtype)) names.push_back(opdock::name(dtype));
  }
  return names;
}

std::string_view category_name(std::string_view dtype) {
  constexpr std::array<std::string_view, 4> kNames{"bool", "integer", "floating", "complex"};
  return kNames[static_cast<std::size_t>(opdock::category(opdock::parse_dtype(dtype).value()))];
}

}  // namespace opgen
