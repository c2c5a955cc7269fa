// Stands in for the toolkit's header, on the CPU. Host functions are emptied before they are
// compiled, so this has only what their signatures and a file's variables commonly use.
#pragma once

#include <cstddef>

#include "kerndock/cpu/vectors.hpp"

#define CUDART_VERSION 12040

#define CUDART_CB

enum cudaError {
  cudaSuccess,
  cudaErrorInvalidValue,
  cudaErrorMemoryAllocation,
  cudaErrorUnknown = 999
};
enum cudaMemcpyKind {
  cudaMemcpyHostToHost,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault
};
enum cudaFuncCache { cudaFuncCachePreferNone, cudaFuncCachePreferShared, cudaFuncCachePreferL1 };
struct cudaDeviceProp {};
struct cudaFuncAttributes {};
struct cudaChannelFormatDesc {};
struct cudaExtent {
  std::size_t width, height, depth;
};
struct cudaPitchedPtr {
  void* ptr;
  std::size_t pitch, xsize, ysize;
};

using cudaError_t = cudaError;
using cudaStream_t = struct CUstream_st*;
using cudaEvent_t = struct CUevent_st*;
using cudaGraph_t = struct CUgraph_st*;
using cudaGraphExec_t = struct CUgraphExec_st*;
using cudaGraphNode_t = struct CUgraphNode_st*;
using cudaMemPool_t = struct CUmemPoolHandle_st*;
using cudaArray_t = struct cudaArray*;
using cudaTextureObject_t = unsigned long long;

inline CUstream_st* const cudaStreamPerThread = nullptr;

// For the bodies that have to be kept: those of lambdas, and of functions that deduce their type.
// Nothing defines them, and nothing that is linked calls them.
cudaError_t cudaMalloc(void* pointer, std::size_t bytes);
cudaError_t cudaMallocHost(void* pointer, std::size_t bytes);
cudaError_t cudaMallocManaged(void* pointer, std::size_t bytes, unsigned flags = 1);
cudaError_t cudaFree(void* memory);
cudaError_t cudaFreeHost(void* memory);
cudaError_t cudaMemcpy(void* target, const void* source, std::size_t bytes, cudaMemcpyKind kind);
cudaError_t cudaMemset(void* target, int value, std::size_t bytes);
cudaError_t cudaDeviceSynchronize();
cudaError_t cudaGetLastError();
const char* cudaGetErrorString(cudaError_t error);
