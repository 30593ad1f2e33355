// All that a formula needs to compute one element at a time, without Highway: for rare cases, references and GPUs.
#pragma once

#include <opdock/formula/generic.hpp>
#include <opdock/formula/lane_complex.hpp>
#include <opdock/formula/lane_math.hpp>
#include <opdock/formula/lane_type.hpp>
