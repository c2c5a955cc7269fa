#include "backend/cuda/gpu.hpp"

#include <array>

#include "backend/cuda/faults.hpp"
#include "backend/device_fault.hpp"
#include "backend/device_taken.hpp"
#include "base/fail.hpp"

namespace kerndock::backend::cuda {

Gpu::Gpu(DeviceInfo info) : driver(open_driver()), info_(std::move(info)), context_(nullptr, {}) {
  info_.can.assembles = driver.can_rewrite;
  const int ordinal = info_.gpu;
  info_.driver_major = driver.version / 1000;
  info_.driver_version = driver.version;
  info_.driver = "CUDA " + driver.version_name();
  int count = 0;
  check(driver.cuDeviceGetCount(&count), "counting the GPUs");
  if (ordinal >= count) fail(Code::no_device, "the CUDA driver finds {}", counted(count, "GPU"));
  check(driver.cuDeviceGet(&device_, ordinal), "finding the GPU");
  read_properties();

  CUcontext context = nullptr;
  const CUresult result = driver.cuDevicePrimaryCtxRetain(&context, device_);
  check_not_taken(result);
  check(result, "starting the primary context");
  context_ = {context, {&driver, device_}};
}

int Gpu::attribute(CUdevice_attribute attribute) const {
  int value = 0;
  check(driver.cuDeviceGetAttribute(&value, attribute, device_), "reading the GPU's properties");
  return value;
}

void Gpu::read_properties() {
  std::array<char, 256> model{};
  check(driver.cuDeviceGetName(model.data(), model.size() - 1, device_), "reading the GPU's name");
  info_.model = model.data();
  check(driver.cuDeviceTotalMem(&total_memory_, device_), "reading the GPU's properties");
  info_.arch = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
               attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  info_.sms = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  info_.cache_bytes = attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  info_.threads_per_sm = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);

  limits_.block = {attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X),
                   attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                   attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)};
  limits_.grid = {attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
                  attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                  attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)};
  limits_.threads = limits_.device_threads = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  limits_.shared = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  if (attribute(CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH) == 0) limits_.cluster = 1;
  can_cooperate_ = attribute(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH) != 0;
}

void Gpu::check_not_taken(CUresult result) const {
  // Some drivers give one of these in place of the error that says so.
  const bool is_vague = result == CUDA_ERROR_INVALID_DEVICE || result == CUDA_ERROR_UNKNOWN;
  if (result != CUDA_ERROR_DEVICE_UNAVAILABLE && !is_vague) return;
  const int mode = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE);
  const char* why = "it is busy or unavailable";
  if (mode == CU_COMPUTEMODE_EXCLUSIVE_PROCESS) {
    why = "it is in exclusive-process mode, and another process has it";
  } else if (mode == CU_COMPUTEMODE_PROHIBITED) {
    why = "its compute mode is 'prohibited'";
  } else if (is_vague) {
    return;
  }
  throw DeviceTaken(text("{} is taken: {}: {}", info_.name, why, driver.describe(result)));
}

bool Gpu::is_captured(CUstream stream) const noexcept {
  const Current current(*this, stream, std::nothrow);
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  const CUresult result = driver.cuStreamIsCapturing(stream, &status);
  return status != CU_STREAM_CAPTURE_STATUS_NONE || result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
}

bool Gpu::is_reached(CUevent event) const {
  const CUresult result = driver.cuEventQuery(event);
  if (result != CUDA_ERROR_NOT_READY) check(result, "asking after an event");
  return result == CUDA_SUCCESS;
}

Owned<CUevent> Gpu::make_event(unsigned flags) const {
  return make(
      "creating an event", [&](CUevent* event) { return driver.cuEventCreate(event, flags); },
      driver.cuEventDestroy);
}

Owned<void*> Gpu::pin(std::size_t bytes) const {
  return make(
      text("pinning {} bytes of host memory", bytes),
      [&](void** memory) { return driver.cuMemHostAlloc(memory, bytes, 0); }, driver.cuMemFreeHost);
}

Gpu::Pointer Gpu::look_up(const void* address) const {
  unsigned type = 0;  // Stays 0 for memory that the driver doesn't know.
  int ordinal = 0;
  CUdeviceptr start = 0;
  std::size_t bytes = 0;
  std::array names{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                   CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  std::array<void*, names.size()> values{&type, &ordinal, &start, &bytes};
  check(
      driver.cuPointerGetAttributes(names.size(), names.data(), values.data(), to_device(address)),
      "looking up an address");
  return {type != 0, type == CU_MEMORYTYPE_HOST, ordinal,
          bytes == 0 ? SIZE_MAX : static_cast<std::size_t>(start + bytes - to_device(address))};
}

void Gpu::check_allocation(CUresult result, std::size_t bytes) const {
  if (result == CUDA_SUCCESS) return;
  std::size_t free = 0;
  std::size_t total = 0;
  if (result == CUDA_ERROR_OUT_OF_MEMORY && driver.cuMemGetInfo(&free, &total) == CUDA_SUCCESS) {
    fail(Code::out_of_memory, "{} has no room for {} bytes: {} of its {} are free", info_.name,
         bytes, free, total);
  }
  refuse(result, text("allocating {} bytes", bytes));
}

void Gpu::refuse(CUresult result, std::string_view action) const {
  check_not_forked(driver);
  const std::string cause = driver.describe(result);
  if (is_fault(result)) throw DeviceFault(describe_fault(info_.gpu, cause), cause);
  fail(result == CUDA_ERROR_OUT_OF_MEMORY ? Code::out_of_memory : Code::driver,
       "{} failed on {}: {}", action, info_.name, cause);
}

}  // namespace kerndock::backend::cuda
