#include "host.hpp"

#include <CLI/CLI.hpp>
#include <fstream>
#include <iostream>
#include <opdock/files.hpp>
#include <opdock/ops/copies.hpp>

int run_host(int argc, char** argv, const char* description, nlohmann::json (*run)(const Options&)) try {
  Options options;
  std::string input;
  std::string device = "cpu";
  CLI::App command(description);
  command.add_option("folder", options.folder, "Holds the model's files")->required()->check(CLI::ExistingDirectory);
  command.add_option("input", input, "A .npy file")->required();
  command.add_option("--device", device, "Where the model runs")->capture_default_str();
  command.add_option("--count", options.count, "How often it runs")->check(CLI::Range(1, 1'000'000));
  command.add_option("--logits", options.logits_file, "A .npy file for the logits");
  CLI11_PARSE(command, argc, argv);

  options.device = device.c_str();
  options.input = to(opdock::load_tensor(input), options.device);
  std::cout << run(options) << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << argv[0] << ": " << error.what() << '\n';
  return 1;
}

Weights::Weights(const Options& options) : file_(options.folder / "model.safetensors"), device_(options.device) {
  for (const std::string& name : opdock::list_tensors(file_)) names_.insert(name);
}

const opdock::Tensor& Weights::operator[](const std::string& name) {
  opdock::Tensor& weight = used_[name];
  if (!weight.defined()) weight = to(opdock::map_tensor(file_, name), device_);
  return weight;
}

std::vector<opdock::Tensor> Weights::all() {
  std::vector<opdock::Tensor> tensors;
  tensors.reserve(names_.size());
  for (const std::string& name : names_) tensors.push_back((*this)[name]);
  return tensors;
}

nlohmann::json read_config(const Options& options) {
  const std::filesystem::path path = options.folder / "config.json";
  nlohmann::json config = nlohmann::json::parse(std::ifstream(path), nullptr, /*allow_exceptions=*/false);
  if (!config.is_object()) throw std::runtime_error(path.string() + " is missing, or is no JSON object");
  return config;
}
