// Stands in for the toolkit's header, on the CPU. Host functions are emptied before they are
// compiled, so this has only what their signatures and a file's variables commonly use.
#pragma once

#include "kerndock/cpu/vectors.hpp"

#define CUDART_VERSION 12040

enum cudaError { cudaSuccess };
enum cudaMemcpyKind {
  cudaMemcpyHostToHost,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault
};
struct cudaDeviceProp {};

using cudaError_t = cudaError;
using cudaStream_t = struct CUstream_st*;
using cudaEvent_t = struct CUevent_st*;
using cudaGraph_t = struct CUgraph_st*;
using cudaGraphExec_t = struct CUgraphExec_st*;
