// libFuzzer's entry point; or, without libFuzzer, a program that gives the target each file that it is named.
#include "target.hpp"

#ifdef OPDOCK_LIBFUZZER

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}

#else

#include <fstream>
#include <iostream>
#include <iterator>
#include <span>

int main(int count, char** arguments) {
  int status = 0;
  for (const char* path : std::span(arguments, count).subspan(1)) {
    try {
      std::ifstream file(path, std::ios::binary);
      require(file.is_open(), "the file can be read");
      fuzz(std::string(std::istreambuf_iterator<char>(file), {}));
    } catch (const std::exception& fault) {
      std::cerr << path << ": " << fault.what() << '\n';
      status = 1;
    }
  }
  return status;
}

#endif
