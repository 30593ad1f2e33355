// All that a SIMD kernel computes with: Vec and Mask, their loads and stores, and the math functions.
#pragma once

#include <opdock/formula/generic.hpp>
#include <opdock/formula/vec_divide.hpp>
#include <opdock/formula/vec_erf.hpp>
#include <opdock/formula/vec_exp.hpp>
#include <opdock/formula/vec_log.hpp>
#include <opdock/formula/vec_memory.hpp>
#include <opdock/formula/vec_pow.hpp>
#include <opdock/formula/vec_trig.hpp>
#include <opdock/formula/vec_type.hpp>
