// The HIP plugin uses no RCCL, so collectives between ranks go through the CPU.
#include "collectives/no_library.hpp"
