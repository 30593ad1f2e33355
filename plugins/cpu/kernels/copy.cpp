// `copy_`: conversions between tiles of any two dtypes.
#include <opdock/args.hpp>
#include <opdock/plugin.hpp>

#include <hwy/base.h>

namespace opdock {
namespace {

template <class To, class From>
To convert(From value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (std::is_same_v<From, Float16>) {
    return convert<To>(hwy::F32FromF16(hwy::float16_t::FromBits(value.bits)));
  } else if constexpr (std::is_same_v<From, BFloat16>) {
    return convert<To>(hwy::F32FromBF16(hwy::bfloat16_t::FromBits(value.bits)));
  } else if constexpr (std::is_same_v<To, Float16>) {
    return {hwy::BitCastScalar<std::uint16_t>(hwy::F16FromF32(convert<float>(value)))};
  } else if constexpr (std::is_same_v<To, BFloat16>) {
    return {hwy::BitCastScalar<std::uint16_t>(hwy::BF16FromF32(convert<float>(value)))};
  } else if constexpr (std::is_same_v<To, bool>) {
    return value != From{};
  } else if constexpr (ComplexNumber<From> && !ComplexNumber<To>) {
    return convert<To>(value.real());
  } else {
    return static_cast<To>(value);
  }
}

template <class To>
void copy_tile(const OpdockTile* from, const OpdockTile* to, std::int64_t rows, std::int64_t columns,
               std::uint32_t /*hints*/) {
  visit_dtype(static_cast<DType>(from->dtype), [&]<class From>() {
    for (std::int64_t row = 0; row < rows; ++row) {
      const From* source = static_cast<const From*>(from->data) + row * from->row_stride;
      To* target = static_cast<To*>(to->data) + row * to->row_stride;
      for (std::int64_t column = 0; column < columns; ++column) {
        target[column * to->column_stride] = convert<To>(source[column * from->column_stride]);
      }
    }
  });
}

}  // namespace
}  // namespace opdock

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  for_each_dtype<dtypes::all>([&]<class T>() { registrar.add_tile_copy<args::copy_>(dtype_of<T>, copy_tile<T>); });
}
