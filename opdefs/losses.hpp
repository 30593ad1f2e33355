// The C++ functions of losses.yaml.
#pragma once

#include "losses/classes.hpp"
#include "losses/pairs.hpp"
