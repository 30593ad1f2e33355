#include <opdock/opdock.hpp>

#include "first_add.hpp"

int main() {
  return opdock::guard([] { report_first_add(*opdock::add(opdock::ones({16}), opdock::ones({16})).data<float>()); });
}
