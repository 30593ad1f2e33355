#include <ATen/ops/add.h>
#include <ATen/ops/ones.h>

#include "first_add.hpp"

int main() { report_first_add(*at::add(at::ones({16}), at::ones({16})).data_ptr<float>()); }
