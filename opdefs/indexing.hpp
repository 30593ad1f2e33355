// The rules and decompositions of indexing.yaml.
#pragma once

#include "indexing/along_dim.hpp"
#include "indexing/masks.hpp"
#include "indexing/subscripts.hpp"
