// libtorch's side of each call, at its best: in inference mode, and through `mm` rather than `matmul`.
#include <ATen/ops/add.h>
#include <ATen/ops/mm.h>
#include <ATen/ops/mul.h>
#include <ATen/ops/rand.h>
#include <ATen/ops/sum.h>
#include <ATen/ops/transpose.h>
#include <c10/core/InferenceMode.h>

#include "contest.hpp"

namespace opdock::bench {
namespace {

struct Libtorch {
  using Tensor = at::Tensor;

  static Tensor random(std::int64_t rows, std::int64_t columns) { return at::rand({rows, columns}); }
  static Tensor add(const Tensor& a, const Tensor& b) { return at::add(a, b); }
  static const Tensor& add_out(Tensor& out, const Tensor& a, const Tensor& b) { return at::add_out(out, a, b); }
  static Tensor mul(const Tensor& a, double b) { return at::mul(a, b); }
  static Tensor sum(const Tensor& a) { return at::sum(a); }
  static Tensor transpose(const Tensor& a) { return at::transpose(a, 0, 1); }
  static Tensor matmul(const Tensor& a, const Tensor& b) { return at::mm(a, b); }
};

}  // namespace

void enter_libtorch() {
  static const c10::InferenceMode without_autograd;
  enter_calls<Libtorch>("libtorch");
}

}  // namespace opdock::bench
