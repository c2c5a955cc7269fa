#include "backend/cuda/cuda_sharing.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "backend/cuda/cuda_queue.hpp"
#include "base/fail.hpp"
#include "base/fork.hpp"
#include "base/pages.hpp"
#include "base/shared_memory.hpp"

namespace kerndock::backend::cuda {
namespace {

constexpr CUmemAllocationHandleType by_descriptor = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;

/// Calls `undo` when the result goes, with the GPU entered.
template <class Undo>
std::shared_ptr<void> until_dropped(std::shared_ptr<const Gpu> gpu, void* address, Undo undo) {
  return {address, [gpu = std::move(gpu), undo = std::move(undo)](void* /*address*/) {
            const Entered entered(*gpu, std::nothrow);
            undo(gpu->driver);
          }};
}

/// `owner` keeps the memory mapped.
std::shared_ptr<void> pin_in_place(const std::shared_ptr<const Gpu>& gpu, void* address,
                                   std::size_t bytes, std::shared_ptr<void> owner) {
  gpu->check(gpu->driver.cuMemHostRegister(address, bytes, CU_MEMHOSTREGISTER_DEVICEMAP),
             text("pinning {} bytes of host memory", bytes));
  return until_dropped(gpu, address, [address, owner = std::move(owner)](const Driver& driver) {
    driver.cuMemHostUnregister(address);
  });
}

/// The driver heeds the address that it is asked for only if it has no room among those that it has
/// reserved already. So they are reserved in windows that are larger than any such room.
struct Windows {
  static constexpr std::size_t size = std::size_t{1} << 39;

  std::mutex mutex;
  std::map<CUdeviceptr, std::weak_ptr<void>> by_start;
};

/// The GPU itself writes the word, so that needs no answer from the driver.
class CudaBeacon final : public Beacon {
 public:
  CudaBeacon(const std::shared_ptr<const Gpu>& gpu, void* word)
      : gpu_(*gpu), word_(pin_in_place(gpu, word, page_size(), nullptr)) {}

  void signal(Queue& queue, std::uint64_t value) override {
    gpu_.check(gpu_.driver.cuStreamWriteValue64(stream_of(queue), to_device(word_.get()), value, 0),
               "noting a call's end");
  }

 private:
  const Gpu& gpu_;
  std::shared_ptr<void> word_;
};

class CudaSharing final : public Sharing {
 public:
  explicit CudaSharing(std::shared_ptr<const Gpu> gpu)
      : gpu_(std::move(gpu)),
        driver_(gpu_->driver),
        location_{CU_MEM_LOCATION_TYPE_DEVICE, gpu_->info().gpu} {}

  [[nodiscard]] bool is_hosts(Side side) const override { return side == Side::pinned; }

  [[nodiscard]] std::string identity() const override {
    CUdevice device = 0;
    CUuuid uuid{};
    gpu_->check(driver_.cuDeviceGet(&device, location_.id), "finding the GPU");
    gpu_->check(driver_.cuDeviceGetUuid(&uuid, device), "reading the GPU's properties");
    return {std::begin(uuid.bytes), std::end(uuid.bytes)};
  }

  Descriptor create(std::size_t bytes, Side side) override {
    if (side == Side::pinned) return make_shared_memory(bytes);
    const Entered entered(*gpu_);
    CUmemAllocationProp properties{};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.requestedHandleTypes = by_descriptor;
    properties.location = location_;
    CUmemGenericAllocationHandle memory = 0;
    gpu_->check_allocation(bytes > gpu_->total_memory()
                               ? CUDA_ERROR_OUT_OF_MEMORY
                               : driver_.cuMemCreate(&memory, bytes, &properties, 0),
                           bytes);
    int number = -1;
    const CUresult result = driver_.cuMemExportToShareableHandle(&number, memory, by_descriptor, 0);
    driver_.cuMemRelease(memory);  // The descriptor keeps it.
    gpu_->check(result, "sharing memory");
    return Descriptor(number);
  }

  std::shared_ptr<void> map(const Descriptor& memory, std::span<std::byte> place,
                            Side side) override {
    const Entered entered(*gpu_);
    if (side == Side::device) return map_on_device(memory, place);
    const std::shared_ptr<void> mapping = map_shared_memory(memory, place.size(), place.data());
    return mapping ? pin_in_place(gpu_, place.data(), place.size(), mapping) : nullptr;
  }

  std::unique_ptr<Beacon> make_beacon(std::atomic<std::uint64_t>& word) override {
    const Entered entered(*gpu_);
    return std::make_unique<CudaBeacon>(gpu_, &word);
  }

 private:
  /// The window that it lies in, or null if there can be none.
  std::shared_ptr<void> reserve(std::span<std::byte> place) {
    const CUdeviceptr wanted = to_device(place.data()) / Windows::size * Windows::size;
    if (to_device(place.data()) + place.size() > wanted + Windows::size) return nullptr;
    auto& all = of_this_process<Windows>();
    const std::lock_guard lock(all.mutex);
    std::shared_ptr<void> window = all.by_start[wanted].lock();
    if (!window) {
      CUdeviceptr start = 0;
      gpu_->check(driver_.cuMemAddressReserve(&start, Windows::size, 0, wanted, 0),
                  "reserving addresses");
      window = until_dropped(gpu_, from_device(start), [start](const Driver& driver) {
        driver.cuMemAddressFree(start, Windows::size);
      });
      if (start != wanted) return nullptr;
      all.by_start[wanted] = window;
    }
    windows_.insert(window);
    return window;
  }

  std::shared_ptr<void> map_on_device(const Descriptor& shared, std::span<std::byte> place) {
    const std::shared_ptr<void> range = reserve(place);
    if (!range) return nullptr;
    const CUdeviceptr start = to_device(place.data());
    CUmemGenericAllocationHandle memory = 0;
    gpu_->check(driver_.cuMemImportFromShareableHandle(&memory, from_device(shared.number()),
                                                       by_descriptor),
                "taking shared memory");
    const CUresult result = driver_.cuMemMap(start, place.size(), 0, memory, 0);
    driver_.cuMemRelease(memory);  // The mapping keeps it.
    if (result == CUDA_ERROR_INVALID_VALUE) return nullptr;
    gpu_->check(result, "mapping shared memory");
    std::shared_ptr<void> mapping = until_dropped(
        gpu_, place.data(), [range, start, bytes = place.size()](const Driver& driver) {
          driver.cuMemUnmap(start, bytes);
        });
    const CUmemAccessDesc access{location_, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    gpu_->check(driver_.cuMemSetAccess(start, place.size(), &access, 1), "mapping shared memory");
    return mapping;
  }

  std::shared_ptr<const Gpu> gpu_;
  const Driver& driver_;
  CUmemLocation location_;
  std::set<std::shared_ptr<void>> windows_;  ///< Under the mutex of them all.
};

}  // namespace

std::unique_ptr<Sharing> make_sharing(std::shared_ptr<const Gpu> gpu) {
  const auto has = [&](CUdevice_attribute attribute) { return gpu->attribute(attribute) != 0; };
  if (!gpu->driver.can_share || !has(CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED) ||
      !has(CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED) ||
      !has(CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS) ||
      !has(CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM)) {
    fail(Code::unsupported, "{} can't share its memory between processes", gpu->info().name);
  }
  return std::make_unique<CudaSharing>(std::move(gpu));
}

}  // namespace kerndock::backend::cuda
