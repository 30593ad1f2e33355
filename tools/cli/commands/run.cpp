// `opdock run`: one op on tensor files.
#include "call.hpp"
#include "command.hpp"
#include "lookup.hpp"
#include "results.hpp"

namespace opdock::cli {
namespace {

/// Not "-1" or "-inf".
bool is_option(const std::string& word) {
  return word.starts_with("--") || (word.size() == 2 && word[0] == '-' && (word[1] < '0' || word[1] > '9'));
}

class RunCommand final : public Command {
 public:
  Syntax syntax() override {
    return {
        .name = "run",
        .summary = "Run an op on tensor files, and print or save its results",
        .options = {{.names = "OP", .target = &op_, .help = "An op, or one overload as OP.LABEL", .required = true},
                    {"-o,--output", &outputs_, "A .npy or .safetensors file for all results, or one for each", "FILE"},
                    {"--device", &device_, "Where to compute", "D"},
                    json_option(json_)},
        .other_words = &arguments_,
        .usage = "opdock run OP [VALUE]... [name=VALUE]... [OPTIONS]",
        .footer =
            "A VALUE is x.npy, FILE.safetensors:NAME, a number, True, False, None, a [list] or a word.\n"
            "`opdock ops OP` shows what an op takes.\n\n"
            "opdock run softmax '[1.0, 2.0, 3.0]'\n"
            "opdock run sum x.npy dim=0 keepdim=True -o sums.npy\n"
            "opdock run randn '[2, 3]' generator=7\n"
            "opdock run matmul x.npy model.safetensors:proj.weight -o y.npy"};
  }

  int run() override {
    for (const std::string& word : arguments_) {
      if (is_option(word)) fail<UsageError>("there is no option ", word, "; write an op's argument as name=value");
    }
    const OpdockOp* op = op_named(op_);
    const std::vector<Result> results = call_with_words(op, arguments_, Device(device_.c_str()));
    if (!outputs_.empty()) save_results(results, outputs_);
    if (json_) {
      print_results_as_json(results, outputs_.empty());
    } else if (outputs_.empty()) {
      print_results(results);
    }
    return 0;
  }

 private:
  std::string op_;
  Words arguments_;
  Words outputs_;
  std::string device_ = "cpu";
  bool json_ = false;
};

const Registration<RunCommand> kRunCommand;

}  // namespace
}  // namespace opdock::cli
