#pragma once

// CUDA's built-in variables, such as `threadIdx`, on the CPU.

#include "kerndock/cpu/vectors.hpp"

// Where a thread is, by CUDA's names. Being static is what lets the compiler keep them in
// registers.
static thread_local uint3 threadIdx;
static thread_local uint3 blockIdx;
static thread_local dim3 blockDim;
static thread_local dim3 gridDim;
static constexpr int warpSize = 32;
