// All that a GPU kernel's source needs. The same text is compiled by nvcc and by HIP. See docs/gpu-kernels.md.
#pragma once

#include <opdock/gpu/atomics.hpp>
#include <opdock/gpu/elements.hpp>
#include <opdock/gpu/fault.hpp>
#include <opdock/gpu/offsets.hpp>
#include <opdock/gpu/pack.hpp>
#include <opdock/gpu/queue.hpp>
#include <opdock/gpu/register.hpp>
#include <opdock/gpu/threads.hpp>
