// The values with which each type of argument is tried.
#include <cmath>
#include <complex>
#include <cstdint>
#include <initializer_list>

#include "cases/subject.hpp"

namespace opdock::cases {
namespace {

std::vector<Argument> numbers(std::initializer_list<Scalar> list) { return {list.begin(), list.end()}; }

std::vector<Argument> values_of_type(const OpdockArgDef& arg) {
  using List = std::vector<std::int64_t>;
  std::vector<Argument> values;
  switch (arg.type) {
    case OPDOCK_TYPE_OPERAND:
    case OPDOCK_TYPE_SCALAR:
      // Small whole numbers and halves have short cuts; 300 and 70000 are outside the small dtypes.
      return numbers({2,
                      0,
                      1,
                      -1,
                      3,
                      -3,
                      300,
                      70000,
                      INT64_MAX,
                      INT64_MIN,
                      true,
                      false,
                      0.5,
                      -0.5,
                      2.0,
                      0.1,
                      -2.5,
                      -0.0,
                      1e30,
                      HUGE_VAL,
                      -HUGE_VAL,
                      std::nan(""),
                      std::complex(0.5, -1.5)});
    case OPDOCK_TYPE_BOOL: return numbers({false, true});
    case OPDOCK_TYPE_INT: return numbers({0, 1, 2, 3, -1, -2, -3, 9});
    case OPDOCK_TYPE_FLOAT: return numbers({0.5, 0.0, 0.01, 3, -1.5});
    case OPDOCK_TYPE_INTS: return {List{0}, List{-1}, List{1, 0}, List{0, -1}, List{1, 1}, List{}, List{9}, Scalar(1)};
    case OPDOCK_TYPE_DEVICE: return {std::string("cpu")};
    case OPDOCK_TYPE_NONE: return {None{}};
    case OPDOCK_TYPE_CHOICE:
      for (const char* const* choice = arg.choices; *choice != nullptr; ++choice) {
        values.emplace_back(std::string(*choice));
      }
      break;
    case OPDOCK_TYPE_DTYPE:
      for (int dtype = 0; dtype < kDTypeCount; ++dtype) values.emplace_back(static_cast<DType>(dtype));
      break;
    default: break;
  }
  return values;
}

}  // namespace

std::vector<Argument> settings_for(const OpdockArgDef& arg) {
  // A reference must draw the same numbers, so a case always has a state. These fill its words, or none.
  using State = std::vector<std::int64_t>;
  if (arg.type == OPDOCK_TYPE_GENERATOR) return {State{0, 0}, State{-1, -1}};
  std::vector<Argument> values = values_of_type(arg);
  if ((arg.flags & OPDOCK_ARG_OPTIONAL) != 0) values.emplace_back(None{});
  return values;
}

}  // namespace opdock::cases
