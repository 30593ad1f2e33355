// The integers by which Python's libraries name CUDA's and ROCm's streams, as the array API standard lays down.
#pragma once

#include <dlpack/dlpack.h>

#include <cstdint>
#include <opdock/error.hpp>

namespace opdock::python {

inline constexpr std::intptr_t kCudaLegacyStream = 1;
inline constexpr std::intptr_t kCudaPerThreadStream = 2;

/// For other DLPack device types the standard gives a stream's number no meaning.
inline bool has_stream_numbers(std::int32_t type) { return type == kDLCUDA || type == kDLROCM; }

inline std::intptr_t number_of_stream(std::int32_t type, void* handle) {
  return type == kDLCUDA && handle == nullptr ? kCudaLegacyStream : reinterpret_cast<std::intptr_t>(handle);
}

/// Null for the default stream. The other numbers are the handles themselves, that of the per-thread stream included.
inline void* handle_of_stream(std::int32_t type, std::intptr_t number) {
  if (number < 0) fail<ValueError>("a stream's number cannot be ", number);
  if (type == kDLROCM && (number == 1 || number == 2)) fail<ValueError>("ROCm has no stream numbered ", number);
  if (type == kDLCUDA && number == kCudaLegacyStream) return nullptr;
  return reinterpret_cast<void*>(number);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace opdock::python
