// Stands in for the toolkit's header, on the CPU.
#pragma once

#include "cuda_fp16.h"

KERNDOCK_NARROW_FLOAT(__nv_bfloat16, __nv_bfloat162, bfloat16, 7)

using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;
