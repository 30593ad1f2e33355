// The input is a safetensors file. It is also tried with the header's length mended, which most mutations break.
#include <cstring>

#include "target.hpp"
#include "tensor_file.hpp"

void fuzz(std::string_view input) {
  read_tensor_file(input);
  const std::size_t last_brace = input.rfind('}');
  if (last_brace == std::string_view::npos || last_brace < sizeof(std::uint64_t)) return;
  const std::uint64_t length = last_brace + 1 - sizeof length;
  std::string mended(input);
  std::memcpy(mended.data(), &length, sizeof length);
  if (mended != input) read_tensor_file(mended);
}
