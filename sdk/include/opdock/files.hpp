// Reading and writing .npy and .safetensors files. A file that cannot be read or written gives a FileError.
#pragma once

#include <map>
#include <opdock/tensor.hpp>
#include <string>
#include <vector>

namespace opdock {

using NamedTensors = std::map<std::string, Tensor>;

namespace detail {

/// Refuses text that C would cut short, and so take for some other path or name.
inline const char* whole_c_string(const std::string& text) {
  if (text.find('\0') != std::string::npos) fail<ValueError>("a path or a tensor's name cannot hold a zero byte");
  return text.c_str();
}

}  // namespace detail

/// The only tensor of a file. Writing to it never changes the file.
inline Tensor load_tensor(const std::string& path) {
  OpdockTensor* handle = nullptr;
  check(opdock_api->load_tensor(detail::whole_c_string(path), nullptr, &handle));
  return Tensor::adopt(handle);
}

inline Tensor load_tensor(const std::string& path, const std::string& name) {
  OpdockTensor* handle = nullptr;
  check(opdock_api->load_tensor(detail::whole_c_string(path), detail::whole_c_string(name), &handle));
  return Tensor::adopt(handle);
}

/// As load_tensor, but backed by the file's own pages where it can be. See OpdockApi::map_tensor.
inline Tensor map_tensor(const std::string& path, const std::string& name) {
  OpdockTensor* handle = nullptr;
  check(opdock_api->map_tensor(detail::whole_c_string(path), detail::whole_c_string(name), &handle));
  return Tensor::adopt(handle);
}

/// The names in a file, sorted. The tensor of a .npy file has the empty name.
inline std::vector<std::string> list_tensors(const std::string& path) {
  std::vector<std::string> names;
  const OpdockTextFn add = [](void* list, const char* name) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
  };
  check(opdock_api->list_tensors(detail::whole_c_string(path), add, &names));
  return names;
}

inline NamedTensors load_tensors(const std::string& path) {
  NamedTensors tensors;
  for (const std::string& name : list_tensors(path)) tensors.emplace(name, load_tensor(path, name));
  return tensors;
}

/// Writes the format that `path` ends in, whole or not at all. A .npy file takes one tensor, and drops its name.
inline void save_tensors(const std::string& path, const NamedTensors& tensors) {
  std::vector<const char*> names;
  std::vector<OpdockTensor*> handles;
  for (const auto& [name, tensor] : tensors) {
    names.push_back(detail::whole_c_string(name));
    handles.push_back(tensor.handle());
  }
  check(opdock_api->save_tensors(detail::whole_c_string(path), names.data(), handles.data(),
                                 static_cast<std::int32_t>(handles.size())));
}

/// In a safetensors file it is named "tensor".
inline void save_tensor(const std::string& path, const Tensor& tensor) {
  OpdockTensor* const handle = tensor.handle();
  check(opdock_api->save_tensors(detail::whole_c_string(path), nullptr, &handle, 1));
}

}  // namespace opdock
