#pragma once

#include "draws/from_bits.hpp"
#include "draws/rules.hpp"
