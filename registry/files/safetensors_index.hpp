// Where the tensors of a safetensors file lie.
#pragma once

#include <opdock/caches.h>

#include <cstdint>
#include <memory>

#include "files/input_file.hpp"
#include "files/safetensors_header.hpp"

namespace opdock::core {

inline constexpr std::int64_t kSafetensorsLengthBytes = 8;
/// The format's own limit.
inline constexpr std::uint64_t kSafetensorsMaxHeaderBytes = 100'000'000;

struct SafetensorsIndex {
  SafetensorsHeader entries;
  std::int64_t data_offset;
};

/// Checked against the file's size. The last few are remembered, so that loading a file's tensors one by one
/// parses its header once.
std::shared_ptr<const SafetensorsIndex> index_of(const InputFile& file);
OpdockCacheDef recent_indexes();

}  // namespace opdock::core
