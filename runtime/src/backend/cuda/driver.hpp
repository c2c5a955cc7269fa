#pragma once

// The CUDA driver, opened at run time.

#include <cuda.h>
#include <cudaTypedefs.h>

#include <string>

namespace kerndock::backend::cuda {

/// The driver API that this back end is written to: 12.4.
inline constexpr int api_version = 12040;

/// Every function that is used, with the version that its signature dates from.
#define KERNDOCK_DRIVER_FUNCTIONS(X) \
  KERNDOCK_NEEDED_FUNCTIONS(X)       \
  KERNDOCK_POOL_FUNCTIONS(X) KERNDOCK_SHARING_FUNCTIONS(X) KERNDOCK_REWRITING_FUNCTIONS(X)

/// Only the graph compiler needs these.
#define KERNDOCK_REWRITING_FUNCTIONS(X) \
  X(cuLinkCreate, 6050)                 \
  X(cuLinkAddData, 6050)                \
  X(cuLinkComplete, 5050)               \
  X(cuLinkDestroy, 5050)                \
  X(cuGraphAddDependencies, 12030)

/// Only isolation needs these.
#define KERNDOCK_SHARING_FUNCTIONS(X)      \
  X(cuDeviceGetUuid, 11040)                \
  X(cuMemCreate, 10020)                    \
  X(cuMemRelease, 10020)                   \
  X(cuMemExportToShareableHandle, 10020)   \
  X(cuMemImportFromShareableHandle, 10020) \
  X(cuMemAddressReserve, 10020)            \
  X(cuMemAddressFree, 10020)               \
  X(cuMemMap, 10020)                       \
  X(cuMemUnmap, 10020)                     \
  X(cuMemSetAccess, 10020)                 \
  X(cuMemHostRegister, 6050)               \
  X(cuMemHostUnregister, 4000)             \
  X(cuStreamWriteValue64, 11070)

/// A virtual GPU's driver may lack these.
#define KERNDOCK_POOL_FUNCTIONS(X)  \
  X(cuMemPoolCreate, 11020)         \
  X(cuMemPoolDestroy, 11020)        \
  X(cuMemPoolSetAttribute, 11020)   \
  X(cuMemAllocFromPoolAsync, 11020) \
  X(cuMemFreeAsync, 11020)          \
  X(cuMemPoolGetAttribute, 11020)   \
  X(cuMemPoolTrimTo, 11020)

#define KERNDOCK_NEEDED_FUNCTIONS(X)          \
  X(cuLaunchKernelEx, 11060)                  \
  X(cuInit, 2000)                             \
  X(cuGetErrorName, 6000)                     \
  X(cuGetErrorString, 6000)                   \
  X(cuDeviceGetCount, 2000)                   \
  X(cuDeviceGet, 2000)                        \
  X(cuDeviceGetName, 2000)                    \
  X(cuDeviceTotalMem, 3020)                   \
  X(cuDeviceGetAttribute, 2000)               \
  X(cuDevicePrimaryCtxRetain, 7000)           \
  X(cuDevicePrimaryCtxRelease, 11000)         \
  X(cuCtxPushCurrent, 4000)                   \
  X(cuCtxPopCurrent, 4000)                    \
  X(cuCtxGetCurrent, 4000)                    \
  X(cuThreadExchangeStreamCaptureMode, 10010) \
  X(cuStreamCreateWithPriority, 5050)         \
  X(cuStreamGetCtx, 9020)                     \
  X(cuStreamIsCapturing, 10000)               \
  X(cuStreamGetCaptureInfo, 12030)            \
  X(cuStreamGetId, 12000)                     \
  X(cuStreamDestroy, 4000)                    \
  X(cuStreamSynchronize, 2000)                \
  X(cuStreamQuery, 2000)                      \
  X(cuStreamWaitEvent, 3020)                  \
  X(cuEventCreate, 2000)                      \
  X(cuEventDestroy, 4000)                     \
  X(cuEventRecord, 2000)                      \
  X(cuEventQuery, 2000)                       \
  X(cuEventSynchronize, 2000)                 \
  X(cuEventElapsedTime, 2000)                 \
  X(cuMemAlloc, 3020)                         \
  X(cuMemFree, 3020)                          \
  X(cuMemHostAlloc, 2020)                     \
  X(cuMemFreeHost, 2000)                      \
  X(cuMemGetInfo, 3020)                       \
  X(cuMemcpyAsync, 4000)                      \
  X(cuMemcpyHtoDAsync, 3020)                  \
  X(cuMemcpyDtoHAsync, 3020)                  \
  X(cuMemsetD8Async, 3020)                    \
  X(cuMemsetD16Async, 3020)                   \
  X(cuMemsetD32Async, 3020)                   \
  X(cuMemsetD2D8Async, 3020)                  \
  X(cuPointerGetAttributes, 7000)             \
  X(cuMemcpy3DAsync, 3020)                    \
  X(cuArray3DCreate, 3020)                    \
  X(cuArrayDestroy, 2000)                     \
  X(cuTexObjectCreate, 5000)                  \
  X(cuTexObjectDestroy, 5000)                 \
  X(cuTensorMapEncodeTiled, 12000)            \
  X(cuTensorMapReplaceAddress, 12000)         \
  X(cuGraphCreate, 10000)                     \
  X(cuGraphDestroy, 10000)                    \
  X(cuGraphAddKernelNode, 12000)              \
  X(cuGraphAddMemcpyNode, 10000)              \
  X(cuGraphAddMemsetNode, 10000)              \
  X(cuGraphKernelNodeSetAttribute, 11000)     \
  X(cuGraphInstantiateWithFlags, 11040)       \
  X(cuGraphExecDestroy, 10000)                \
  X(cuGraphExecKernelNodeSetParams, 12000)    \
  X(cuGraphExecMemcpyNodeSetParams, 10020)    \
  X(cuGraphExecMemsetNodeSetParams, 10020)    \
  X(cuGraphLaunch, 10000)                     \
  X(cuGraphRetainUserObject, 11030)           \
  X(cuUserObjectCreate, 11030)                \
  X(cuUserObjectRelease, 11030)               \
  X(cuLibraryLoadData, 12000)                 \
  X(cuLibraryUnload, 12000)                   \
  X(cuLibraryGetKernel, 12000)                \
  X(cuLibraryGetGlobal, 12000)                \
  X(cuKernelGetFunction, 12000)               \
  X(cuKernelGetParamInfo, 12040)              \
  X(cuFuncGetAttribute, 2020)                 \
  X(cuFuncSetAttribute, 9000)                 \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor, 6050)

struct Driver {
#define KERNDOCK_DECLARE(name, version) PFN_##name##_v##version name = nullptr;
  KERNDOCK_DRIVER_FUNCTIONS(KERNDOCK_DECLARE)
#undef KERNDOCK_DECLARE

  int version = 0;          ///< 13000 for CUDA 13.0.
  bool has_pools = true;    ///< Whether it has all of their functions.
  bool can_share = true;    ///< The same for sharing.
  bool can_rewrite = true;  ///< And for rewriting.
  bool forked = false;  ///< In a child of the process that opened it, every function only fails.

  /// `CUDA_ERROR_X (what it means)`.
  [[nodiscard]] std::string describe(CUresult result) const;
  /// `13.0`.
  [[nodiscard]] std::string version_name() const;
};

/// Keeps this thread's calls from spoiling a capture that another library has under way.
class Relaxed {
 public:
  explicit Relaxed(const Driver& driver) : driver_(driver) {
    driver_.cuThreadExchangeStreamCaptureMode(&mode_);
  }
  Relaxed(const Relaxed&) = delete;
  Relaxed& operator=(const Relaxed&) = delete;
  ~Relaxed() { driver_.cuThreadExchangeStreamCaptureMode(&mode_); }

 private:
  const Driver& driver_;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

/// Opens and initialises the driver. It stays open until the process ends, since handles may be
/// destroyed at any time until then.
const Driver& open_driver();

/// Throws if this is a forked child of the process that opened `driver`.
void check_not_forked(const Driver& driver);

}  // namespace kerndock::backend::cuda
