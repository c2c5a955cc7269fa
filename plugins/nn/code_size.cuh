#pragma once

// A GPU needs loops unrolled and functions inlined, to keep its arrays in registers. For the CPU
// that would only make the plugin several times slower to build.

#ifdef KERNDOCK_CPU
#define UNROLLED_ON_GPU _Pragma("GCC unroll 1")
#define INLINED_ON_GPU __attribute__((noinline))
#else
#define UNROLLED_ON_GPU _Pragma("unroll")
#define INLINED_ON_GPU
#endif
