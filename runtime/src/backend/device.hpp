#pragma once

// What a back end offers. It runs calls that schema/ has already found to be right.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/interface.hpp"
#include "base/log.hpp"
#include "image/image.hpp"
#include "schema/call.hpp"
#include "schema/limits.hpp"

namespace kerndock {

/// Every allocation is aligned to this.
inline constexpr std::size_t allocation_alignment = 256;

/// A kernel that is ready to launch. Its module must outlive it.
class Function : public Interface {
 public:
  Limits limits;

  /// How many blocks of that size one multiprocessor runs at once.
  [[nodiscard]] virtual int resident_blocks(int threads, std::size_t shared) const = 0;
};

/// One image, loaded on a device. Any thread may use it.
class Module : public Interface {
 public:
  [[nodiscard]] virtual const Image& image() const = 0;
  /// Throws if the code disagrees with `signature`, which may be null to skip that check. `name` is
  /// what messages call the kernel.
  virtual std::unique_ptr<Function> function(const Symbol& symbol, const Signature* signature,
                                             const std::string& name) = 0;
  /// Where a global is in the device's memory.
  virtual std::span<std::byte> global(const Symbol& symbol) = 0;
};

/// Work that is done in order. One thread at a time queues it, but any thread may call `release`,
/// `wait_for` and `is_idle`.
class Queue : public Interface {
 public:
  virtual void launch(const Function& function, const Call& call) = 0;
  /// Runs `action` now, with the device made current for it.
  virtual void enter(const std::function<void()>& action) = 0;

  /// `bytes` is not 0.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* memory) noexcept = 0;

  /// `source` may be changed once this returns.
  virtual void upload(void* target, const void* source, std::size_t bytes) = 0;
  /// `target` is filled by the next `synchronize`.
  virtual void download(void* target, const void* source, std::size_t bytes) = 0;
  /// Zeroes `rows` runs of `width` bytes that start `pitch` apart.
  virtual void clear(void* target, std::size_t width, std::size_t pitch, std::size_t rows) = 0;

  /// Has later work wait for what `other`, a queue on the same device, has been given so far.
  virtual void wait_for(Queue& other) = 0;
  virtual void synchronize() = 0;
  [[nodiscard]] virtual bool is_idle() = 0;

  [[nodiscard]] virtual void* native() const = 0;
};

struct DeviceInfo {
  std::string name;      ///< `cpu` or `cuda:0`.
  std::string model;     ///< For people.
  int ordinal = -1;      ///< -1 for the CPU, whose memory is the host's.
  int arch = 0;          ///< 90 for sm_90.
  int driver_major = 0;  ///< Of CUDA.
  int sms = 1;
  int threads_per_sm = 0;

  [[nodiscard]] bool is_cpu() const { return ordinal < 0; }
};

/// Any thread may use it. What it makes may outlive it.
class Device : public Interface {
 public:
  [[nodiscard]] virtual const DeviceInfo& info() const = 0;
  virtual std::unique_ptr<Queue> make_queue() = 0;
  /// Loads the best of `images`, which are the same code for different targets. Throws if the
  /// device can run none of them, and says why.
  virtual std::unique_ptr<Module> load(std::span<const Image> images) = 0;
};

/// Opens `auto`, `cpu`, `cuda` or `cuda:N`.
std::unique_ptr<Device> open_device(std::string_view name, const Log& log);

}  // namespace kerndock
