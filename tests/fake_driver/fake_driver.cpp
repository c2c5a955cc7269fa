// The fake driver's entry points, and its devices, contexts, memory and code.

#include <cstdlib>
#include <cstring>
#include <string_view>

#include "fake_driver/fake_calls.hpp"

#define FAKE_EXPORT extern "C" FAKE_API

namespace kerndock::test {
namespace {

bool is_of_pools(std::string_view function) {
  return function.find("Pool") != std::string_view::npos || function == "cuMemFreeAsync";
}

}  // namespace

CUresult enter(const char* name, Needs needs) {
  FakeDriver& fake = fake_driver();
  fake.calls.emplace_back(name);
  if (needs == Needs::current_context && current_context() == nullptr) misuse("with no context");
  if (this_thread().is_in_destructor) misuse("in a user object's destructor");
  check_captures(name);
  if (const auto failure = fake.failures.find(name); failure != fake.failures.end()) {
    return failure->second;
  }
  if (!fake.has_pools && is_of_pools(name)) return CUDA_ERROR_NOT_SUPPORTED;
  if (fake.calls_until_failure >= 0 && fake.calls_until_failure-- == 0) {
    fake.failed_call = name;
    return CUDA_ERROR_UNKNOWN;
  }
  return needs == Needs::nothing ? CUDA_SUCCESS : fake.sticky;
}

void misuse(std::string_view what) {
  FakeDriver& fake = fake_driver();
  fake.misuses.push_back((fake.calls.empty() ? "a test" : fake.calls.back()) + ' ' +
                         std::string(what));
}

FakeDriver::Thread& this_thread() { return fake_driver().threads[std::this_thread::get_id()]; }

CUcontext context_of(int gpu) {
  static std::array<char, 64> contexts{};
  return reinterpret_cast<CUcontext>(&contexts.at(gpu));
}

CUcontext current_context() {
  const std::vector<CUcontext>& contexts = this_thread().contexts;
  return contexts.empty() ? nullptr : contexts.back();
}

void* create_memory(std::size_t bytes) {
  std::vector<char> memory(bytes + memory_alignment);
  char* start = memory.data() + -reinterpret_cast<std::uintptr_t>(memory.data()) % memory_alignment;
  fake_driver().memory[start] = std::move(memory);
  fake_driver().live.insert(start);
  return start;
}

void use(const void* handle) {
  if (!fake_driver().live.contains(handle)) misuse("on a dead handle");
}

void destroy(void* handle) {
  use(handle);
  fake_driver().live.erase(handle);
}

bool is_known_memory(const void* pointer) {
  const auto after = fake_driver().memory.upper_bound(pointer);
  return after != fake_driver().memory.begin() && pointer < &std::prev(after)->second.back();
}

const std::string& use_kernel(const void* handle) {
  const auto& [library, name] = *static_cast<const std::pair<CUlibrary, std::string>*>(handle);
  use(library);
  return name;
}

const char* image_of(const void* kernel) {
  return fake_driver()
      .libraries[static_cast<const std::pair<CUlibrary, std::string>*>(kernel)->first];
}

FakeDriver::Places parameters_of(const void* kernel) {
  const FakeDriver& fake = fake_driver();
  return fake.parameters_of ? fake.parameters_of(image_of(kernel), use_kernel(kernel))
                            : fake.parameters;
}

namespace {

int device_attribute(CUdevice_attribute attribute, CUdevice device) {
  const FakeDriver& fake = fake_driver();
  if (fake.attributes.contains(attribute)) return fake.attributes.at(attribute);
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED: return fake.has_pools ? 1 : 0;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_MODE:
      return fake.taken.contains(device) ? CU_COMPUTEMODE_EXCLUSIVE_PROCESS
                                         : CU_COMPUTEMODE_DEFAULT;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return fake_driver().arch / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return fake_driver().arch % 10;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: return 2147483647;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z: return 65535;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z: return 64;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return 232448;
    case CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT: return 512;
    case CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT: return 32;
    case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH: return 2097120;
    case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT: return 65000;
    default: return 1024;
  }
}

int function_attribute(CUfunction_attribute attribute, CUfunction function) {
  if (attribute == CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES) {
    return fake_driver().local_bytes[use_kernel(function)];
  }
  const int static_shared = fake_driver().static_shared;
  if (attribute == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) return static_shared;
  return attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES ? 49152 - static_shared
                                                                      : 1024;
}

void pop_context(CUcontext* popped) {
  if (this_thread().contexts.empty()) return misuse("with no context");
  if (popped != nullptr) *popped = current_context();
  this_thread().contexts.pop_back();
  --fake_driver().pushed;
}

CUkernel find_kernel(CUlibrary library, const char* name) {
  use(library);
  const auto& entry = *fake_driver().kernels.emplace(library, name).first;
  return static_cast<CUkernel>(const_cast<void*>(static_cast<const void*>(&entry)));
}

CUresult allocate_plainly(CUdeviceptr* pointer, std::size_t bytes) {
  FakeDriver& fake = fake_driver();
  if (bytes > fake.room) return CUDA_ERROR_OUT_OF_MEMORY;
  create(pointer, bytes);
  fake.room -= fake.plain_allocations[address(*pointer)] = bytes;
  return CUDA_SUCCESS;
}

/// As the real one does, it waits for the whole GPU.
void free_plainly(void* memory) {
  FakeDriver& fake = fake_driver();
  if (!fake.plain_allocations.contains(memory)) misuse("on memory that cuMemAlloc didn't give");
  fake.room += fake.plain_allocations[memory];
  fake.plain_allocations.erase(memory);
  wait_for_all();
  destroy(memory);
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
  FAKE(cuDeviceGetAttribute, nothing, (int* value, CUdevice_attribute which, CUdevice device),
       *value = device_attribute(which, device));
  FAKE(cuDevicePrimaryCtxRetain, working_gpu, (CUcontext * context, CUdevice device),
       if (fake_driver().taken.contains(device)) return CUDA_ERROR_DEVICE_UNAVAILABLE;
       *context = context_of(device), ++fake_driver().retained);
  FAKE_UNDO(cuDevicePrimaryCtxRelease, (CUdevice), --fake_driver().retained);
  FAKE(cuCtxPushCurrent, nothing, (CUcontext context), this_thread().contexts.push_back(context),
       ++fake_driver().pushed);
  FAKE_UNDO(cuCtxPopCurrent, (CUcontext * popped), pop_context(popped));
  FAKE(cuCtxGetCurrent, nothing, (CUcontext * context), *context = current_context());
  FAKE(cuCtxSynchronize, working_gpu, (), wait_for_all());
}

void add_memory(Table& table) {
  FAKE(cuMemPoolCreate, current_context, (CUmemoryPool * pool, const CUmemPoolProps*),
       create(pool));
  FAKE_UNDO(cuMemPoolDestroy, (CUmemoryPool pool), destroy(pool));
  FAKE(cuMemPoolSetAttribute, working_gpu, (CUmemoryPool pool, CUmemPool_attribute, void*),
       use(pool));
  FAKE(cuMemAllocFromPoolAsync, current_context,
       (CUdeviceptr * pointer, std::size_t bytes, CUmemoryPool, CUstream stream),
       check_not_capturing(stream), create(pointer, bytes));
  FAKE(cuMemPoolGetAttribute, working_gpu, (CUmemoryPool pool), use(pool));
  FAKE(cuMemPoolTrimTo, working_gpu, (CUmemoryPool pool), use(pool));
  FAKE(cuMemAlloc, current_context, (CUdeviceptr * pointer, std::size_t bytes),
       result = allocate_plainly(pointer, bytes));
  FAKE_UNDO(cuMemFree, (CUdeviceptr pointer), free_plainly(address(pointer)));
  FAKE(cuMemHostAlloc, current_context, (void** pointer, std::size_t bytes),
       create(pointer, bytes));
  FAKE_UNDO(cuMemFreeHost, (void* pointer), destroy(pointer));
  FAKE(cuMemGetInfo, nothing, (std::size_t * free, std::size_t * total), *free = 100,
       *total = 1 << 30);
  FAKE(cuPointerGetAttributes, working_gpu,
       (unsigned, CUpointer_attribute*, void** values, CUdeviceptr pointer),
       *static_cast<unsigned*>(values[0]) =
           is_known_memory(address(pointer)) ? CU_MEMORYTYPE_DEVICE : 0);
}

void add_code(Table& table) {
  FAKE(cuLibraryLoadData, current_context, (CUlibrary * library, const void* image),
       create(library), fake_driver().images.emplace_back(static_cast<const char*>(image), 4),
       fake_driver().libraries[*library] = static_cast<const char*>(image));
  FAKE_UNDO(cuLibraryUnload, (CUlibrary library), destroy(library));
  FAKE(cuLibraryGetKernel, current_context,
       (CUkernel * kernel, CUlibrary library, const char* name),
       *kernel = find_kernel(library, name),
       result = fake_driver().rejected_images[fake_driver().images.back()]);
  FAKE(cuLibraryGetGlobal, current_context, (void** pointer, std::size_t* bytes, CUlibrary library),
       use(library), *pointer = library, *bytes = 8);
  FAKE(cuKernelGetFunction, current_context, (CUfunction * function, CUkernel kernel),
       *function = reinterpret_cast<CUfunction>(kernel));
  FAKE(cuKernelGetParamInfo, working_gpu,
       (CUkernel kernel, std::size_t index, std::size_t * offset, std::size_t * size),
       if (index >= parameters_of(kernel).size()) return CUDA_ERROR_INVALID_VALUE;
       std::tie(*offset, *size) = parameters_of(kernel)[index]);
  FAKE(cuFuncGetAttribute, working_gpu,
       (int* value, CUfunction_attribute which, CUfunction function),
       *value = function_attribute(which, function));
  FAKE(cuFuncSetAttribute, working_gpu, (CUfunction function, CUfunction_attribute, int),
       use_kernel(function));
  FAKE(cuOccupancyMaxActiveBlocksPerMultiprocessor, current_context, (int* blocks), *blocks = 1);
}

void add_assembler(Table& table) {
  FAKE(cuLinkCreate, current_context, (unsigned, CUjit_option*, void**, CUlinkState* link),
       create(link));
  FAKE(cuLinkAddData, current_context, (CUlinkState link, CUjitInputType, const char* ptx),
       use(link), fake_driver().links[link] = ptx;
       if (fake_driver().assemble) fake_driver().assemble(ptx));
  FAKE(cuLinkComplete, current_context, (CUlinkState link, void** cubin, std::size_t* size),
       use(link), *cubin = fake_driver().links[link].data(),
       *size = fake_driver().links[link].size());
  FAKE_UNDO(cuLinkDestroy, (CUlinkState link), destroy(link), fake_driver().links.erase(link));
}

/// Whether asking for that version of the API gets a function with the signature that it has here.
bool has_version(std::string_view name, int version) {
  const char* lacked = std::getenv("FAKE_DRIVER_LACKS");
  if (lacked != nullptr && name == lacked) return false;
  // Before 12.3, the real driver gives one that takes a parameter fewer.
  if (name == "cuStreamGetCaptureInfo") return version >= 12030 && version <= 12040;
  return version <= 12040;
}

}  // namespace

FakeDriver& fake_driver() {
  static FakeDriver fake;
  return fake;
}

void set_current_gpu(int gpu) {
  const Lock lock;
  this_thread().contexts.clear();
  if (gpu >= 0) this_thread().contexts.push_back(context_of(gpu));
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
    for (const auto add : {add_devices, add_work, add_captures, add_memory, add_code, add_assembler,
                           add_descriptors}) {
      add(table);
    }
    return table;
  }();
  const auto found = functions.find(name);
  *function = found != functions.end() && has_version(name, version) ? found->second : nullptr;
  return *function != nullptr ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
