// The whole C++ API for hosts.
#pragma once

#include <opdock/accelerators.hpp>
#include <opdock/caches.hpp>
#include <opdock/capture.hpp>
#include <opdock/files.hpp>
#include <opdock/generator.hpp>
#include <opdock/interop.hpp>
#include <opdock/operators.hpp>
#include <opdock/ops.hpp>
#include <opdock/parallel.hpp>
#include <opdock/print.hpp>
#include <opdock/runtime.hpp>
#include <opdock/sparse.hpp>
#include <opdock/tensor.hpp>
#include <opdock/trace.hpp>
