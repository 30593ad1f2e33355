// The C++ functions through which one op is called.
#pragma once

#include <string>
#include <vector>

#include "pack.hpp"

namespace opgen {

struct Parameter {
  std::string type;
  std::string name;
  std::string default_value;  ///< may be empty
};

struct Stub {
  Word name;
  std::vector<Parameter> parameters;
  Strings outputs;  ///< the parameters that receive the results, if it does not return new ones
};

/// For the op's name and for each alias: the plain form, then the `_out` and in-place forms if it has them.
std::vector<Stub> stubs_of(const Op& op);

}  // namespace opgen
