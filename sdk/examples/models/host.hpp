// What the two hosts share: their command line, their weights and their report.
#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <opdock/tensor.hpp>
#include <set>
#include <string>
#include <vector>

struct Options {
  std::filesystem::path folder;  ///< holds model.safetensors and config.json
  opdock::Tensor input;          ///< on `device`
  opdock::Device device;
  std::int64_t count = 1;
  std::string logits_file;  ///< may be empty
};

/// Parses the command line, and prints what `run` returns or throws. The result is the exit status.
int run_host(int argc, char** argv, const char* description, nlohmann::json (*run)(const Options&));

/// A model's tensors by name. Each is mapped at its first use, and copied only to reach another device.
class Weights {
 public:
  explicit Weights(const Options& options);

  bool has(const std::string& name) const { return names_.contains(name); }
  const opdock::Tensor& operator[](const std::string& name);
  std::vector<opdock::Tensor> all();

 private:
  std::string file_;
  opdock::Device device_;
  std::set<std::string> names_;
  std::map<std::string, opdock::Tensor> used_;
};

nlohmann::json read_config(const Options& options);

inline double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}
