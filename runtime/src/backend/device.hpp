#pragma once

// What a back end offers. It runs calls that schema/ has already found to be right.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/queue.hpp"
#include "base/interface.hpp"
#include "base/log.hpp"
#include "bind/call.hpp"
#include "image/image.hpp"
#include "kerndock/memory.hpp"
#include "schema/geometry.hpp"

namespace kerndock::backend {

/// Every allocation is aligned to this.
inline constexpr std::size_t allocation_alignment = 256;

/// A kernel that is ready to launch. Its module must outlive it.
class Function : public Interface {
 public:
  schema::Limits limits;

  /// How many blocks of that size one multiprocessor runs at once.
  [[nodiscard]] virtual int resident_blocks(int threads, std::size_t shared) const = 0;
};

/// One image, loaded on a device. Any thread may use it.
class Module : public Interface {
 public:
  [[nodiscard]] virtual const image::Image& image() const = 0;
  /// Throws if the code disagrees with `signature`, which may be null to skip that check. `name` is
  /// what messages call the kernel.
  virtual std::unique_ptr<Function> function(const image::Symbol& symbol,
                                             const schema::Signature* signature,
                                             const std::string& name) = 0;
  /// Whether its kernels might pass data to each other through variables, were they run side by
  /// side.
  [[nodiscard]] virtual bool has_writable_globals() const = 0;
  /// Where a global is in the device's memory.
  virtual std::span<std::byte> global(const image::Symbol& symbol) = 0;
};

struct DeviceInfo {
  std::string name;      ///< `cpu` or `cuda:0`.
  std::string model;     ///< For people.
  int ordinal = -1;      ///< -1 for the CPU, whose memory is the host's.
  int arch = 0;          ///< 90 for sm_90.
  int driver_major = 0;  ///< Of CUDA.
  int sms = 1;
  int threads_per_sm = 0;
  std::string driver{};  ///< `13.0`.

  [[nodiscard]] bool is_cpu() const { return ordinal < 0; }
};

/// Any thread may use it. What it makes may outlive it.
class Device : public Interface {
 public:
  [[nodiscard]] virtual const DeviceInfo& info() const = 0;
  /// `priority` is from 0 up.
  virtual std::unique_ptr<Queue> make_queue(int priority) = 0;
  virtual std::unique_ptr<Queue> adopt_queue(void* native) = 0;
  /// Null where the device gains nothing by having steps all at once.
  virtual std::unique_ptr<DeviceGraph> make_graph() = 0;
  /// Loads the best of `images`, which are the same code for different targets. Throws if the
  /// device can run none of them, and says why.
  virtual std::unique_ptr<Module> load(std::span<const image::Image> images) = 0;

  /// Host memory that the device can reach. `bytes` is not 0.
  virtual std::shared_ptr<void> allocate_pinned(std::size_t bytes) = 0;
  /// The name of the device whose memory that is. Throws if it is of no device of this kind.
  [[nodiscard]] virtual std::string owner_of(const void* address, std::size_t bytes) const = 0;
  /// It fills in `reserved` and the device's own figures.
  [[nodiscard]] virtual MemoryStats memory() const = 0;
  virtual void trim() = 0;

  [[nodiscard]] virtual schema::Limits limits() const = 0;
  /// Throws if a kernel has crashed on it. It waits for no work.
  virtual void check_health() const = 0;
};

/// Opens `auto`, `cpu`, `cuda`, `cuda:N` or `local-rank`.
std::unique_ptr<Device> open_device(std::string_view name, const Log& log);

/// The GPUs, then the CPU.
std::vector<std::string> list_devices();

}  // namespace kerndock::backend
