// The input is a .npy file.
#include "files/npy.hpp"

#include "target.hpp"
#include "tensor_file.hpp"

void fuzz(std::string_view input) {
  if (input.starts_with(opdock::core::kNpyMagic.substr(0, input.size()))) read_tensor_file(input);
}
