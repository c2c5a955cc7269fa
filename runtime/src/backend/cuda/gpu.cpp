#include "backend/cuda/gpu.hpp"

#include <array>
#include <limits>

#include "backend/cuda/faults.hpp"
#include "base/fail.hpp"

namespace kerndock::backend::cuda {

Gpu::Gpu(DeviceInfo info) : driver(open_driver()), info_(std::move(info)), context_(nullptr, {}) {
  const int ordinal = info_.gpu;
  info_.driver_major = driver.version / 1000;
  info_.driver = "CUDA " + driver.version_name();
  int count = 0;
  check(driver.cuDeviceGetCount(&count), "counting the GPUs");
  if (ordinal >= count) fail(Code::no_device, "the CUDA driver finds {}", counted(count, "GPU"));
  check(driver.cuDeviceGet(&device_, ordinal), "finding the GPU");
  read_properties();

  CUcontext context = nullptr;
  check(driver.cuDevicePrimaryCtxRetain(&context, device_), "starting the primary context");
  context_ = {context, {&driver, device_}};
  create_pool();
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
}

void Gpu::create_pool() {
  const Entered entered(*this);
  CUmemPoolProps properties{};
  properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = info_.gpu;
  pool_ = make(
      "creating a memory pool",
      [&](CUmemoryPool* pool) { return driver.cuMemPoolCreate(pool, &properties); },
      driver.cuMemPoolDestroy);
  // By default a pool gives its free memory back at every synchronisation, and is then slow again.
  cuuint64_t keep = std::numeric_limits<cuuint64_t>::max();
  check(driver.cuMemPoolSetAttribute(pool(), CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep),
        "setting up the memory pool");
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

void Gpu::refuse(CUresult result, std::string_view action) const {
  check_not_forked(driver);
  const std::string cause = driver.describe(result);
  if (is_fault(result)) fail(Code::device_fault, "{}", describe_fault(info_.gpu, cause));
  fail(result == CUDA_ERROR_OUT_OF_MEMORY ? Code::out_of_memory : Code::driver,
       "{} failed on {}: {}", action, info_.name, cause);
}

}  // namespace kerndock::backend::cuda
