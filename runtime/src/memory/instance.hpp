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
#include <utility>
#include <vector>

#include "base/fork.hpp"
#include "kerndock/layout.hpp"
#include "kerndock/type.hpp"
#include "memory/allocation.hpp"

namespace kerndock::memory {

/// Any thread may use it. What it keeps is ordered between streams as a buffer that every call
/// writes is, and is let go after the work that uses it.
class Instance : public std::enable_shared_from_this<Instance> {
 public:
  /// The use of an instance and all of its parts, from taking their state until others can wait for
  /// the work on it.
  class Turn {
   public:
    explicit Turn(Instance& instance);
    Turn(Turn&& other) noexcept : whole_(std::exchange(other.whole_, nullptr)) {}
    Turn& operator=(Turn&&) = delete;
    ~Turn();

    [[nodiscard]] bool covers(const Instance& instance) const { return whole_ == instance.whole_; }

   private:
    Instance* whole_;
  };

  /// Each puts back a buffer that a call replaced, should that call then be refused.
  using Undo = std::vector<std::function<void()>>;

  /// An object of a host function's.
  struct ObjectKind {
    std::string_view name;
    /// The version of its plugin. Another gets an object of its own, unless it `survives`.
    std::shared_ptr<const void> version;
    bool survives = false;
  };

  /// The instance that one of the kernels which this one calls has. It lasts as long as this.
  Instance& part(std::string_view key);

  // The caller has a turn for these, which count as work of the timeline's current step.

  /// Zeros at first, and whenever the type or the layout differs from the last call's. Null if it
  /// has no elements.
  void* buffer(std::string_view name, Type type, const Layout& layout, Timeline& timeline,
               Undo& undo);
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
    /// The same for a buffer, which starts again if it has been lost with a worker.
    void* use_as_state(Timeline& timeline);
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
  std::list<KeptBuffer> buffers_;
  std::list<KeptObject> objects_;

  ForkSafeMutex parts_mutex_;
  std::map<std::string, std::unique_ptr<Instance>, std::less<>> parts_;
};

}  // namespace kerndock::memory
