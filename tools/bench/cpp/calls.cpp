// opdock's side of each call.
#include <algorithm>
#include <opdock/opdock.hpp>
#include <random>

#include "contest.hpp"

namespace opdock::bench {
namespace {

struct Opdock {
  static Tensor random(std::int64_t rows, std::int64_t columns) {
    Tensor result = empty({rows, columns});
    std::minstd_rand engine(std::random_device{}());
    std::generate_n(result.data<float>(), result.numel(), [&] { return std::generate_canonical<float, 24>(engine); });
    return result;
  }
  static Tensor add(const Tensor& a, const Tensor& b) { return opdock::add(a, b); }
  static const Tensor& add_out(Tensor& out, const Tensor& a, const Tensor& b) { return opdock::add_out(out, a, b); }
  static Tensor mul(const Tensor& a, double b) { return opdock::mul(a, b); }
  static Tensor sum(const Tensor& a) { return opdock::sum(a); }
  static Tensor transpose(const Tensor& a) { return opdock::transpose(a, 0, 1); }
  static Tensor matmul(const Tensor& a, const Tensor& b) { return opdock::matmul(a, b); }
};

}  // namespace

void enter_opdock() { enter_calls<Opdock>("opdock"); }

}  // namespace opdock::bench
