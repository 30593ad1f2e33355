// All that a SIMD kernel computes with: Vec and Mask, their loads and stores, and the math functions.
#pragma once

#include <opdock/formula/mixed.hpp>
#include <opdock/formula/vec_exp.hpp>
#include <opdock/formula/vec_memory.hpp>
#include <opdock/formula/vec_type.hpp>
