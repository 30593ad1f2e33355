// The rules and decompositions of indexing.yaml.
#pragma once

#include "indexing/along_dim.hpp"
#include "indexing/flat_subscripts.hpp"
#include "indexing/masks.hpp"
#include "indexing/subscripts.hpp"
