// The `opgen` command.
#include <CLI/CLI.hpp>
#include <exception>
#include <iostream>

#include "opgen.hpp"

int main(int argc, char** argv) try {
  opgen::Options options;
  CLI::App app("Generates stubs, kernel arguments, definitions and a reference from YAML op definitions.", "opgen");
  app.add_option("--pack", options.pack, "The ops' namespace; opdock for the built-in ops")->required();
  app.add_option("--out", options.out, "The folder to write to")->required();
  app.add_option("--import", options.imports, "A built-in YAML file whose ops the pack uses")->allow_extra_args(false);
  app.add_option("files", options.files, "One YAML file per family")->required();
  CLI11_PARSE(app, argc, argv);
  opgen::generate(options);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
