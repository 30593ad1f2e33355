#include "capturing.hpp"

namespace opdock::python {

void refuse_reading() {
  if (in_capture()) {
    fail<ValueError>(
        "a tensor's values cannot be read or shared during a capture, since replays would not repeat that; compute "
        "with ops, or return the tensor");
  }
  fail<ValueError>("this tensor is a placeholder from a capture, and has no values; use what the plan returns");
}

void refuse_copy_in_capture(const char* why) {
  if (!in_capture()) return;
  fail<ValueError>("an array that ", why,
                   " cannot be shared, so replays would not see it change; make it an input of the capture");
}

}  // namespace opdock::python
