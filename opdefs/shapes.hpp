// The rules and decompositions of shapes.yaml.
#pragma once

#include "shapes/arrangements.hpp"
#include "shapes/joins.hpp"
