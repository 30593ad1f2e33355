// Tensor.__array_ufunc__. Without it, NumPy would answer `array += tensor` by leaving the array unwritten.
#pragma once

namespace opdock::python {

void define_array_ufunc();

}  // namespace opdock::python
