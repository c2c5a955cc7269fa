#include "command/host_abi.hpp"

#include <exception>
#include <string>

#include "base/fail.hpp"
#include "command/abi_values.hpp"

namespace kerndock::command {
namespace {

/// The ABI's struct, with what its callbacks need behind it. None of them lets an exception out.
class HostCall : public kerndock_host_call {
 public:
  HostCall(const HostFrame& frame, HostServices& services)
      : kerndock_host_call{sizeof(kerndock_host_call),
                           frame.device,
                           frame.stream,
                           frame.arguments,
                           frame.counts,
                           on_extent,
                           on_dispatch,
                           on_log,
                           on_fail,
                           on_state},
        services_(services) {}

  [[noreturn]] void refuse() const {
    // A dispatch's error that the function passed on keeps its code.
    const Code code = failure_ == last_error_ ? last_code_ : Code::kernel_failed;
    kerndock::fail(code, "{}", failure_.empty() ? "it failed, and gave no reason" : failure_);
  }

 private:
  static HostCall& self(const kerndock_host_call* call) {
    return *static_cast<HostCall*>(const_cast<kerndock_host_call*>(call));
  }

  static std::int32_t on_extent(const kerndock_host_call* abi, const char* name,
                                std::int64_t* value) noexcept try {
    const std::optional<std::int64_t> known = self(abi).services_.extent(name);
    if (known) *value = *known;
    return known ? 0 : 1;
  } catch (const Error&) {
    return 1;
  }

  static const char* on_dispatch(const kerndock_host_call* abi, const char* kernel,
                                 const kerndock_geometry* geometry,
                                 const kerndock_value* const* values,
                                 std::uint32_t count) noexcept {
    HostCall& call = self(abi);
    return call.attempt([&] {
      const Launch launch = to_launch(geometry);
      call.services_.dispatch(kernel, launch, AbiArguments(values, count, to_argument).list());
    });
  }

  static const char* on_state(const kerndock_host_call* abi, const kerndock_state_kind* kind,
                              void** object) noexcept {
    HostCall& call = self(abi);
    return call.attempt(
        [&] { *non_null(object, "object") = call.services_.state(to_state_kind(kind)); });
  }

  static void on_log(const kerndock_host_call* abi, std::uint32_t level,
                     const char* message) noexcept {
    try {
      self(abi).services_.log(level, message);
    } catch (...) {
      // The host's sink threw, and the plugin's C interface can't pass that on.
    }
  }

  static void on_fail(const kerndock_host_call* abi, const char* message) noexcept {
    self(abi).failure_ = message;
  }

  /// Returns null, or the message of what `action` threw.
  template <class Action>
  const char* attempt(const Action& action) noexcept {
    try {
      action();
      return nullptr;
    } catch (const std::exception& error) {
      const auto* ours = dynamic_cast<const Error*>(&error);
      last_code_ = ours != nullptr ? ours->code() : Code::kernel_failed;
      last_error_ = error.what();
      return last_error_.c_str();
    }
  }

  HostServices& services_;
  std::string failure_;
  std::string last_error_;
  Code last_code_ = Code::kernel_failed;
};

}  // namespace

void run_host_function(kerndock_host_function& function, const HostFrame& frame,
                       HostServices& services) {
  HostCall call(frame, services);
  if (function(&call) != 0) call.refuse();
}

void* make_state(const kerndock_state_kind& kind) {
  void* made = kind.make(kind.context);
  if (made == nullptr) fail(Code::kernel_failed, "it couldn't make its state");
  return made;
}

}  // namespace kerndock::command
