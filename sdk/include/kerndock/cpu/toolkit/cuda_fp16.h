// Stands in for the toolkit's header, on the CPU.
#pragma once

#include "kerndock/cpu/narrow_float.hpp"

KERNDOCK_NARROW_FLOAT(__half, __half2, half, 10)

using half = __half;
using half2 = __half2;
