#pragma once

// What one instance of a kernel keeps between its calls, on each device.

#include <atomic>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <thread>

#include "base/fork.hpp"
#include "kerndock/layout.hpp"
#include "kerndock/type.hpp"
#include "memory/allocation.hpp"

namespace kerndock::memory {

/// Any thread may use it. What it keeps is ordered between streams as a buffer that every call
/// writes is, and is let go after the work that uses it.
class Instance : public std::enable_shared_from_this<Instance> {
 public:
  /// One stream's use of an instance and all of its parts, from taking their state until the work
  /// is queued. That stream may take further turns inside it.
  class Turn {
   public:
    Turn(Instance& instance, const Timeline& timeline);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

   private:
    Instance* locked_ = nullptr;
  };

  /// An object of a host function's.
  struct ObjectKind {
    std::string_view name;
    /// The version of its plugin. Another gets an object of its own, unless it `survives`.
    std::shared_ptr<const void> version;
    bool survives = false;
  };

  /// The instance that one of the kernels which this one calls has. It lasts as long as this.
  Instance& part(std::string_view key);

  // The timeline has a turn for these, which count as work of its current step.

  /// Zeros at first, and whenever the type or the layout differs from the last call's. Null if it
  /// has no elements.
  void* buffer(std::string_view name, Type type, const Layout& layout, Timeline& timeline);
  /// Calls `make` if there is none yet.
  void* object(const ObjectKind& kind, const std::function<std::shared_ptr<void>()>& make,
               Timeline& timeline);

 private:
  struct Kept {
    backend::Device* device = nullptr;
    std::string name{};
    std::shared_ptr<Allocation> allocation{};
    std::uint64_t capture = 0;  ///< The last that was given a share in it.

    [[nodiscard]] bool is(std::string_view some, const Timeline& timeline) const {
      return device == &timeline.device() && name == some;
    }
    void* use(Timeline& timeline);
  };
  struct KeptBuffer {
    Kept kept;
    Type type{};
    Layout layout{};
  };
  struct KeptObject {
    Kept kept;
    std::weak_ptr<const void> version;
    bool survives = false;
  };

  Instance* whole_ = this;  ///< The one that it is a part of, at any depth. Its turns are ours.
  ForkSafeMutex turn_;
  std::atomic<std::thread::id> turns_thread_{};
  const Timeline* turns_timeline_ = nullptr;
  std::list<KeptBuffer> buffers_;
  std::list<KeptObject> objects_;

  ForkSafeMutex parts_mutex_;
  std::map<std::string, std::unique_ptr<Instance>, std::less<>> parts_;
};

}  // namespace kerndock::memory
