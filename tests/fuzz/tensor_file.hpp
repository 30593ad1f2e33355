// The checks of both formats of tensor file.
#pragma once

#include <string_view>

/// Lists the file, and loads each of its tensors both as a copy and as a mapping.
void read_tensor_file(std::string_view content);
