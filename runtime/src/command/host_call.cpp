#include "command/host_call.hpp"

#include <algorithm>
#include <array>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/fail.hpp"
#include "command/abi_values.hpp"

namespace kerndock::command {
namespace {

constexpr int max_depth = 64;

/// Destroys a host function's state as it was made: by its own code, with its device current.
struct Unmaker {
  void (*destroy)(void*);
  std::shared_ptr<const void> code;
  std::shared_ptr<memory::Timeline> timeline;

  void operator()(void* object) const noexcept {
    try {
      timeline->queue().enter([&] { destroy(object); });
    } catch (const Error&) {
      // The driver has gone, and what the object holds is best left alone.
    }
  }
};

/// The ABI's struct, with what its callbacks need behind it. None of them lets an exception out.
class HostCall : public kerndock_host_call {
 public:
  HostCall(CallTree& checked, const HostMeans& means)
      : kerndock_host_call{sizeof(kerndock_host_call),
                           means.timeline.device().info().gpu,
                           means.timeline.native(),
                           checked.root().slots(),
                           nullptr,
                           on_extent,
                           on_dispatch,
                           on_log,
                           on_fail,
                           on_state},
        tree_(checked),
        call_(checked.root().call()),
        means_(means) {
    const schema::Signature& signature = *call_.signature;
    for (std::size_t place = 0; place < signature.formals.size(); ++place) {
      const std::optional<std::uint16_t> index = signature.formals[place].parameter();
      if (!index) continue;
      counts_[place] = call_.bound[*index].bytes / signature.parameters[*index].type.size;
    }
    counts = counts_.data();
  }

  [[noreturn]] void refuse() const {
    // A dispatch's error that the function passed on keeps its code.
    const Code code = failure_ == last_error_ ? last_code_ : Code::kernel_failed;
    kerndock::fail(code, "{}: {}", call_.kernel->full_name,
                   failure_.empty() ? "it failed, and gave no reason" : failure_);
  }

 private:
  static HostCall& self(const kerndock_host_call* call) {
    return *static_cast<HostCall*>(const_cast<kerndock_host_call*>(call));
  }

  static std::int32_t on_extent(const kerndock_host_call* abi, const char* name,
                                std::int64_t* value) noexcept {
    const bind::Call& call = self(abi).call_;
    const std::optional<schema::Slot> slot = call.signature->scope.find(name);
    if (!slot ||
        (call.signature->is_inferable(*slot) && call.origins[*slot] == bind::origin::unknown)) {
      return 1;
    }
    *value = call.values[*slot];
    return 0;
  }

  static const char* on_dispatch(const kerndock_host_call* abi, const char* kernel,
                                 const kerndock_geometry* geometry,
                                 const kerndock_value* const* values,
                                 std::uint32_t count) noexcept {
    HostCall& call = self(abi);
    return call.attempt([&] { call.dispatch_inner(kernel, to_launch(geometry), values, count); });
  }

  static const char* on_state(const kerndock_host_call* abi, const kerndock_state_kind* kind,
                              void** object) noexcept {
    HostCall& call = self(abi);
    return call.attempt(
        [&] { *non_null(object, "object") = call.find_object(to_state_kind(kind)); });
  }

  static void on_log(const kerndock_host_call* abi, std::uint32_t level,
                     const char* message) noexcept {
    const HostCall& call = self(abi);
    try {
      call.means_.log.write(
          static_cast<LogLevel>(std::min<std::uint32_t>(level, KERNDOCK_LOG_ERROR)),
          text("{}: {}", call.call_.kernel->full_name, message));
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

  void dispatch_inner(std::string_view name, const Launch& launch,
                      const kerndock_value* const* values, std::size_t count) {
    // Of this version, whatever has been reloaded since.
    const registry::Callee callee = tree_.callee().linkage->find(name);
    const AbiArguments given(values, count, to_argument);
    const schema::KernelSchema& kernel = callee.kernel->schema;
    if (!kernel.is_amended) return means_.dispatch(callee, launch, given.list());
    std::vector named(given.list().begin(), given.list().end());
    bind::name_by_position(kernel, named, tree_.root().kernel().plugin.vintage());
    means_.dispatch(callee, launch, named);
  }

  void* find_object(const kerndock_state_kind& kind) {
    means_.take_turn();
    const auto make = [&] {
      void* made = kind.make(kind.context);
      if (made == nullptr) kerndock::fail(Code::kernel_failed, "it couldn't make its state");
      return std::shared_ptr<void>(made, Unmaker{kind.destroy, tree_.root().callable().host_code,
                                                 means_.timeline.shared_from_this()});
    };
    return means_.instance.object(
        {kind.name, tree_.root().kernel().plugin.shared_from_this(), kind.survives != 0},
        std::cref(make), means_.timeline);
  }

  CallTree& tree_;
  const bind::Call& call_;
  const HostMeans& means_;
  std::array<std::uint64_t, schema::max_parameters> counts_{};
  std::string failure_;
  std::string last_error_;
  Code last_code_ = Code::kernel_failed;
};

}  // namespace

void call_host_function(CallTree& call, const HostMeans& means) {
  static thread_local int depth = 0;
  if (depth == max_depth) {
    call.root().call().refuse("host functions are nested more than {} deep", max_depth);
  }
  HostCall host_call(call, means);
  std::int32_t status = 0;
  means.timeline.queue().enter([&] {
    ++depth;
    status = call.root().callable().host_function(&host_call);
    --depth;
  });
  if (status != 0) host_call.refuse();
}

}  // namespace kerndock::command
