#pragma once

// What a back end offers. It runs calls that bind/ has already found to be right.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backend/descriptors.hpp"
#include "backend/module.hpp"
#include "backend/native_streams.hpp"
#include "backend/queue.hpp"
#include "backend/sharing.hpp"
#include "base/interface.hpp"
#include "base/text.hpp"
#include "kerndock/array_view.hpp"
#include "kerndock/memory.hpp"

namespace kerndock::backend {

namespace worker {
class Workers;
}

/// Every allocation is aligned to this.
inline constexpr std::size_t allocation_alignment = 256;

/// What a back end's devices can do. The rest of the runtime asks this, and not which it is.
struct Capabilities {
  /// Its kernels can use any of the host's memory where that lies.
  bool reaches_host_memory = false;
  /// It runs cubins and PTX, and not code that was compiled for the host's processor.
  bool runs_gpu_code = false;
  /// It gains by having many steps at once, from `make_graph`.
  bool has_graphs = false;
  /// It has `workers`, so any of its work may be lost with one.
  bool isolates = false;
  /// It can `assemble`.
  bool assembles = false;
};

struct DeviceInfo {
  std::string name;   ///< `cpu` or `cuda:0`.
  std::string model;  ///< For people.
  Capabilities can{};
  /// Which memory it has, as `ArrayView::gpu` says it.
  std::int32_t gpu = ArrayView::on_host;
  int arch = 0;          ///< 90 for sm_90.
  int driver_major = 0;  ///< Of CUDA. It is 0 where there is none.
  int sms = 1;
  int threads_per_sm = 0;
  std::string driver{};         ///< `CUDA 13.0`.
  int driver_version = 0;       ///< 13000 for that.
  std::size_t cache_bytes = 0;  ///< Of its largest cache, or 0 if that is not known.

  /// What its code is compiled for: `sm_90` or `cpu`.
  [[nodiscard]] std::string target() const {
    return can.runs_gpu_code ? text("sm_{}", arch) : "cpu";
  }
};

/// Any thread may use it. What it makes may outlive it.
class Device : public Interface {
 public:
  [[nodiscard]] virtual const DeviceInfo& info() const = 0;
  /// `priority` is from 0 up.
  virtual std::unique_ptr<Queue> make_queue(int priority) = 0;
  /// Only where it `has_graphs`. `after` has, for each step, the earlier ones that it waits for.
  virtual std::unique_ptr<DeviceGraph> make_graph(std::span<const std::vector<std::size_t>> after,
                                                  const EmitStep& emit) = 0;
  /// Null where other libraries have no streams on it. It lasts as long as the device.
  [[nodiscard]] virtual NativeStreams* native_streams() = 0;
  /// Throws if its memory can't be shared.
  [[nodiscard]] virtual std::unique_ptr<Sharing> make_sharing() = 0;
  /// Null unless it `isolates`.
  [[nodiscard]] virtual worker::Workers* workers() { return nullptr; }
  /// Loads the best of `images`, which are the same code for different targets. Throws if the
  /// device can run none of them, and says why.
  virtual std::unique_ptr<Module> load(std::span<const image::Image> images) = 0;
  /// Only where it `assembles`. Returns a cubin, and holds up no other work meanwhile. Throws
  /// `build_failed` with the assembler's log.
  [[nodiscard]] virtual std::string assemble(const std::string& /*ptx*/) const { return ""; }

  /// How it would sample `source`, whose address may be null if that is not yet known. `scratch` is
  /// null, or has as many bytes as the plan says.
  [[nodiscard]] virtual TexturePlan plan_texture(const Texels& source,
                                                 std::byte* scratch) const = 0;
  virtual std::unique_ptr<Texture> make_texture(const Texels& sampled) = 0;
  /// Writes a tensor map at `map`, which need not be aligned. Throws where there are none.
  virtual void make_tensor_map(const Tensor& tensor, void* map) const = 0;

  /// Host memory that the device can reach. `bytes` is not 0.
  virtual std::shared_ptr<void> allocate_pinned(std::size_t bytes) = 0;
  /// Whose memory that is, as `DeviceInfo::gpu`. Throws if it is of no device of this kind.
  [[nodiscard]] virtual std::int32_t owner_of(const void* address, std::size_t bytes) const = 0;
  /// It fills in `reserved` and the device's own figures.
  [[nodiscard]] virtual MemoryStats memory() const = 0;
  virtual void trim() = 0;

  [[nodiscard]] virtual schema::Limits limits() const = 0;
  /// Throws if a kernel has crashed on it. It waits for no work.
  virtual void check_health() const = 0;
};

/// One kind of device.
struct Backend {
  std::string_view name;
  Capabilities can;
  /// Whether its devices are `NAME:N`. If not, it has one, which is called `NAME`.
  bool is_numbered = false;
  /// How many there are. With none it throws `no_device`, and says why; but it returns 0 if this
  /// build lacks the back end.
  int (*count)() = nullptr;
  /// Throws `no_device` where there is no such device, `DeviceTaken` where this process may not
  /// have it, and `driver` where it is broken.
  std::unique_ptr<Device> (*open)(int number) = nullptr;

  [[nodiscard]] std::string device_name(int number) const {
    return is_numbered ? text("{}:{}", name, number) : std::string(name);
  }
};

}  // namespace kerndock::backend
