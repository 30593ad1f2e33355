/* What the device and its kernels share. */
#ifndef NPU_PLUGIN_H
#define NPU_PLUGIN_H

#include <opdock/plugin.h>

#include "chip.h"

/* As npu_submit, on the queue behind `stream`. */
OpdockStatus submit(const OpdockStream* stream, NpuCommand command, const void* parameters, size_t bytes);

OpdockStatus register_elementwise(OpdockRegistrar* registrar);
OpdockStatus register_reductions(OpdockRegistrar* registrar);
OpdockStatus register_matmul(OpdockRegistrar* registrar);
OpdockStatus register_moves(OpdockRegistrar* registrar);

#endif
