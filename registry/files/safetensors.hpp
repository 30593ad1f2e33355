// The safetensors format: named tensors, after a header of JSON.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "files/files.hpp"
#include "files/input_file.hpp"

namespace opdock::core {

/// The format has no magic number, so this goes by the look of a header's length and first character.
bool starts_as_safetensors(std::string_view start);

std::vector<std::string> list_safetensors(const InputFile& file);

/// A null `name` asks for the only one.
Tensor load_safetensor(const InputFile& file, const char* name);

void save_safetensors(const char* path, std::span<const NamedTensor> tensors);

}  // namespace opdock::core
