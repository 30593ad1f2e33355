// Shape rules and decompositions of the recurrent cells.
#pragma once

#include <cstdint>
#include <opdock/args/cells.hpp>
#include <opdock/operators.hpp>
#include <opdock/ops/activations.hpp>
#include <opdock/ops/linalg.hpp>
#include <opdock/ops/views.hpp>
#include <opdock/plan.hpp>
#include <string_view>
#include <tuple>

#include "products.hpp"

namespace opdock::rules {

inline void require_cell_part(std::string_view name, const Tensor& part, IntSpan shape, const Tensor& input) {
  if (part.shape() != shape) fail<ValueError>("'", name, "' must have the shape ", shape, ", got ", part.shape());
  require_same_dtype("input", input, name, part);
}

/// Declares a result like `state`.
template <class Args>
void cell_with_gates(const Args& args, Plan& plan, const Tensor& state, std::int64_t gates) {
  const Tensor& input = args.input;
  require_dimensions("input", input, 2);
  require_dimensions("hx", state, 2);
  const std::int64_t hidden = state.size(1);
  const std::int64_t stacked = count_elements({gates, hidden});
  require_cell_part("hx", state, {input.size(0), hidden}, input);
  require_cell_part("w_ih", args.w_ih, {stacked, input.size(1)}, input);
  require_cell_part("w_hh", args.w_hh, {stacked, hidden}, input);
  if (args.b_ih) require_cell_part("b_ih", *args.b_ih, {stacked}, input);
  if (args.b_hh) require_cell_part("b_hh", *args.b_hh, {stacked}, input);
  plan.result(state.shape(), input.dtype());
}

inline void rnn_cell_shape(const args::rnn_cell& args, Plan& plan) { cell_with_gates(args, plan, args.hx, 1); }
inline void gru_cell_shape(const args::gru_cell& args, Plan& plan) { cell_with_gates(args, plan, args.hx, 3); }

inline void lstm_cell_shape(const args::lstm_cell& args, Plan& plan) {
  if (args.hx.size() != 2)
    fail<ValueError>("'hx' must hold a hidden and a cell state, got ", args.hx.size(), " tensors");
  cell_with_gates(args, plan, args.hx[0], 4);
  require_cell_part("hx[1]", args.hx[1], args.hx[0].shape(), args.input);
  plan.result(args.hx[0].shape(), args.input.dtype());
}

template <class Args>
Tensor summed_gates(const Args& args, const Tensor& state) {
  return linear(args.input, args.w_ih, args.b_ih) += linear(state, args.w_hh, args.b_hh);
}

inline Tensor rnn_cell_by_parts(const args::rnn_cell& args) {
  Tensor state = summed_gates(args, args.hx);
  args.nonlinearity == args::rnn_cell::Nonlinearity::tanh ? tanh_(state) : relu_(state);
  return state;
}

inline std::tuple<Tensor, Tensor> lstm_cell_by_parts(const args::lstm_cell& args) {
  const Tensor gates = summed_gates(args, args.hx[0]);
  const std::int64_t size = args.hx[0].size(1);
  const auto gate = [&](std::int64_t number) { return narrow(gates, 1, number * size, size); };
  const Tensor cell = sigmoid(gate(1)) *= args.hx[1];
  cell += sigmoid(gate(0)) *= tanh(gate(2));
  return {sigmoid(gate(3)) *= tanh(cell), cell};
}

inline Tensor gru_cell_by_parts(const args::gru_cell& args) {
  const Tensor of_input = linear(args.input, args.w_ih, args.b_ih);
  const Tensor of_state = linear(args.hx, args.w_hh, args.b_hh);
  const std::int64_t size = args.hx.size(1);
  const Tensor gates = narrow(of_input, 1, 0, 2 * size) + narrow(of_state, 1, 0, 2 * size);
  sigmoid_(gates);
  const Tensor fresh = narrow(of_state, 1, 2 * size, size) * narrow(gates, 1, 0, size);
  tanh_(fresh += narrow(of_input, 1, 2 * size, size));
  Tensor state = args.hx - fresh;
  (state *= narrow(gates, 1, size, size)) += fresh;
  return state;
}

}  // namespace opdock::rules
