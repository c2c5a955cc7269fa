#include "fake_driver/fake_calls.hpp"

#include <cstdlib>
#include <cstring>
#include <string_view>

#define FAKE_EXPORT extern "C" __attribute__((visibility("default")))

namespace kerndock::test {

CUresult enter(const char* name, Needs needs) {
  FakeDriver& fake = fake_driver();
  fake.calls.emplace_back(name);
  if (needs == Needs::current_context && fake.pushed == 0) fake.misuses.emplace_back(name);
  if (const auto failure = fake.failures.find(name); failure != fake.failures.end()) {
    return failure->second;
  }
  if (fake.calls_until_failure >= 0 && fake.calls_until_failure-- == 0) {
    fake.failed_call = name;
    return CUDA_ERROR_UNKNOWN;
  }
  return needs == Needs::nothing ? CUDA_SUCCESS : fake.sticky;
}

void* create_memory(std::size_t bytes) {
  std::vector<char> memory(bytes + 256);
  char* start = memory.data() + -reinterpret_cast<std::uintptr_t>(memory.data()) % 256;
  fake_driver().memory[start] = std::move(memory);
  fake_driver().live.insert(start);
  return start;
}

void use(const void* handle) {
  FakeDriver& fake = fake_driver();
  if (!fake.live.contains(handle)) fake.misuses.push_back(fake.calls.back() + " on a dead handle");
}

void destroy(void* handle) {
  use(handle);
  fake_driver().live.erase(handle);
}

namespace {

int device_attribute(CUdevice_attribute attribute) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return fake_driver().arch / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return fake_driver().arch % 10;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: return 2147483647;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z: return 65535;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z: return 64;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return 232448;
    default: return 1024;
  }
}

int function_attribute(CUfunction_attribute attribute) {
  const int static_shared = fake_driver().static_shared;
  if (attribute == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) return static_shared;
  return attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES ? 49152 - static_shared
                                                                      : 1024;
}

bool is_device_memory(const char* pointer) {
  const auto after = fake_driver().memory.upper_bound(pointer);
  return after != fake_driver().memory.begin() && pointer < &std::prev(after)->second.back();
}

void add_devices(Table& table) {
  FAKE(cuInit, nothing, (unsigned), if (fake_driver().gpus == 0) result = CUDA_ERROR_NO_DEVICE);
  FAKE(cuGetErrorName, nothing, (CUresult, const char** name), *name = "FAKE_ERROR");
  FAKE(cuGetErrorString, nothing, (CUresult, const char** text), *text = "injected");
  FAKE(cuDeviceGetCount, nothing, (int* count), *count = fake_driver().gpus);
  FAKE(cuDeviceGet, nothing, (CUdevice * device, int ordinal), *device = ordinal);
  FAKE(cuDeviceGetName, nothing, (char* name, int size, CUdevice),
       std::strncpy(name, "Fake GPU", size));
  FAKE(cuDeviceTotalMem, nothing, (std::size_t * total, CUdevice), *total = 1 << 30);
  FAKE(cuDeviceGetAttribute, nothing, (int* value, CUdevice_attribute which, CUdevice),
       *value = device_attribute(which));
  FAKE(cuDevicePrimaryCtxRetain, working_gpu, (CUcontext * context, CUdevice),
       *context = reinterpret_cast<CUcontext>(&fake_driver()), ++fake_driver().retained);
  FAKE_UNDO(cuDevicePrimaryCtxRelease, (CUdevice), --fake_driver().retained);
  FAKE(cuCtxPushCurrent, nothing, (CUcontext), ++fake_driver().pushed);
  FAKE_UNDO(cuCtxPopCurrent, (CUcontext*), --fake_driver().pushed);
  FAKE(cuThreadExchangeStreamCaptureMode, nothing, (), {});
  FAKE(cuCtxSynchronize, nothing, (), result = fake_driver().sticky);
}

void add_memory(Table& table) {
  FAKE(cuMemPoolCreate, current_context, (CUmemoryPool * pool, const CUmemPoolProps*),
       create(pool));
  FAKE_UNDO(cuMemPoolDestroy, (CUmemoryPool pool), destroy(pool));
  FAKE(cuMemPoolSetAttribute, working_gpu, (CUmemoryPool pool, CUmemPool_attribute, void*),
       use(pool));
  FAKE(cuMemAllocFromPoolAsync, current_context,
       (CUdeviceptr * pointer, std::size_t bytes, CUmemoryPool, CUstream), create(pointer, bytes));
  FAKE(cuMemPoolGetAttribute, working_gpu, (CUmemoryPool pool), use(pool));
  FAKE(cuMemPoolTrimTo, working_gpu, (CUmemoryPool pool), use(pool));
  FAKE(cuMemAlloc, current_context, (CUdeviceptr * pointer, std::size_t bytes),
       create(pointer, bytes));
  FAKE_UNDO(cuMemFree, (CUdeviceptr pointer), destroy(address(pointer)));
  FAKE(cuMemHostAlloc, current_context, (void** pointer, std::size_t bytes),
       create(pointer, bytes));
  FAKE_UNDO(cuMemFreeHost, (void* pointer), destroy(pointer));
  FAKE(cuMemGetInfo, nothing, (std::size_t * free, std::size_t * total), *free = 100,
       *total = 1 << 30);
  FAKE(cuPointerGetAttributes, working_gpu,
       (unsigned, CUpointer_attribute*, void** values, CUdeviceptr pointer),
       *static_cast<unsigned*>(values[0]) =
           is_device_memory(address(pointer)) ? CU_MEMORYTYPE_DEVICE : 0);
}

void add_code(Table& table) {
  FAKE(cuLibraryLoadData, current_context, (CUlibrary * library, const void* image),
       create(library), fake_driver().images.emplace_back(static_cast<const char*>(image), 4));
  FAKE_UNDO(cuLibraryUnload, (CUlibrary library), destroy(library));
  FAKE(cuLibraryGetKernel, current_context, (CUkernel * kernel, CUlibrary library, const char*),
       *kernel = reinterpret_cast<CUkernel>(library),
       result = fake_driver().rejected_images[fake_driver().images.back()]);
  FAKE(cuLibraryGetGlobal, current_context, (void** pointer, std::size_t* bytes, CUlibrary library),
       use(library), *pointer = library, *bytes = 8);
  FAKE(cuKernelGetFunction, current_context, (CUfunction * function, CUkernel kernel),
       *function = reinterpret_cast<CUfunction>(kernel));
  FAKE(cuKernelGetParamInfo, working_gpu,
       (CUkernel, std::size_t index, std::size_t * offset, std::size_t * size),
       if (index >= fake_driver().parameters.size()) return CUDA_ERROR_INVALID_VALUE;
       std::tie(*offset, *size) = fake_driver().parameters[index]);
  FAKE(cuFuncGetAttribute, working_gpu, (int* value, CUfunction_attribute which, CUfunction),
       *value = function_attribute(which));
  FAKE(cuFuncSetAttribute, working_gpu, (CUfunction function, CUfunction_attribute, int),
       use(function));
  FAKE(cuOccupancyMaxActiveBlocksPerMultiprocessor, current_context, (int* blocks), *blocks = 1);
}

}  // namespace

FakeDriver& fake_driver() {
  static FakeDriver fake;
  return fake;
}

}  // namespace kerndock::test

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

FAKE_EXPORT CUresult cuDriverGetVersion(int* version) {
  const char* pretended = std::getenv("FAKE_DRIVER_VERSION");
  *version = pretended != nullptr ? std::atoi(pretended) : 12040;
  return CUDA_SUCCESS;
}

FAKE_EXPORT CUresult cuGetProcAddress(const char* name, void** function, int version,
                                      cuuint64_t /*flags*/,
                                      CUdriverProcAddressQueryResult* /*why*/) {
  using namespace kerndock::test;
  static const Table functions = [] {
    Table table;
    for (const auto add : {add_devices, add_work, add_memory, add_code}) add(table);
    return table;
  }();
  const auto found = functions.find(name);
  *function = found != functions.end() && version == 12040 ? found->second : nullptr;
  return *function != nullptr ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
