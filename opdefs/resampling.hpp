// The rules and decompositions of resampling.yaml.
#pragma once

#include "resampling/grid_sample.hpp"
#include "resampling/interpolate.hpp"
