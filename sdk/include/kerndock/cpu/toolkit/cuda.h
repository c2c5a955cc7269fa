// Stands in for the toolkit's header, on the CPU. cuda_runtime.h says why there is so little.
#pragma once

#define CUDA_VERSION 12040

enum CUresult { CUDA_SUCCESS };

using CUdevice = int;
using CUdeviceptr = unsigned long long;
using CUcontext = struct CUctx_st*;
using CUstream = struct CUstream_st*;
