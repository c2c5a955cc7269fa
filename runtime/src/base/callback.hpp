#pragma once

// Knowing when this thread is inside a function of the host's, which we called in the midst of
// work.

#include <string_view>

namespace kerndock {

/// Lives while the host's function runs.
class InCallback {
 public:
  /// For one that we may call with locks held. `name` is for messages. `log` is that of the runtime
  /// whose work it is, or null if not known.
  InCallback(std::string_view name, const void* log) noexcept;
  /// For one that `caller` makes between other work, so that nothing is forbidden to it.
  explicit InCallback(const void* caller) noexcept : InCallback({}, caller) {}
  InCallback(const InCallback&) = delete;
  InCallback& operator=(const InCallback&) = delete;
  ~InCallback();

  /// Whether this thread is inside one of the first kind.
  static bool is_any() noexcept;
  /// Whether it is inside one that `caller` made.
  static bool is_by(const void* caller) noexcept;
  /// Refuses `what` from inside one of the first kind, since it could wait for the work that made
  /// the call.
  static void forbid(std::string_view what, const void* log);

 private:
  std::string_view name_;
  const void* owner_;
  const InCallback* outer_;
};

}  // namespace kerndock
