#pragma once

// The one exception that the library throws, and its codes.

#include <memory>
#include <stdexcept>
#include <string>

#include "kerndock/export.hpp"

namespace kerndock {

/// The kind of a failure. The values are stable, and new ones are only appended.
enum class Code {
  bad_argument = 1,  ///< An argument breaks the kernel's schema, or a function's contract.
  bad_launch,        ///< The geometry breaks the schema or a limit of the device.
  not_found,         ///< No kernel, global or plugin has that name.
  ambiguous,         ///< Several plugins have that name.
  bad_manifest,      ///< A manifest is malformed, or disagrees with its code.
  bad_plugin,        ///< A plugin or an image is damaged, or can't be loaded.
  bad_config,        ///< A setting is malformed.
  build_failed,      ///< A compiler is missing, or refused the source.
  unsupported,       ///< The kernel has no code that this device can run.
  no_device,         ///< The device asked for isn't there.
  out_of_memory,     ///< The device has no room. The runtime still works.
  driver,            ///< The CUDA driver is broken, or refused a call.
  device_fault,      ///< A kernel crashed. On a GPU, the process must restart.
  kernel_failed,     ///< A host function or a CPU kernel failed, or an isolated call crashed.
  io,                ///< A file can't be read or written.
  not_recordable,    ///< It can't be part of a graph, whether ours or another library's.
  interrupted,       ///< The host's `set_interruption_check` stopped it.
  timed_out,         ///< An isolated call took longer than `Config::timeout`.
  data_lost,         ///< The work, or what it would read, was lost with a worker.
};

/// What every failure throws. `what()` is a message for people; programs look at `code()`.
class KERNDOCK_API Error : public std::runtime_error {
 public:
  Error(Code code, const std::string& message) : std::runtime_error(message), code_(code) {}
  Error(Code code, const std::string& message, const std::string& kernel)
      : std::runtime_error(message),
        code_(code),
        kernel_(kernel.empty() ? nullptr : std::make_shared<const std::string>(kernel)) {}

  [[nodiscard]] Code code() const noexcept { return code_; }
  /// The full name of the isolated kernel that crashed or hung. Empty if none is to blame.
  [[nodiscard]] std::string kernel() const { return kernel_ ? *kernel_ : std::string(); }

 private:
  Code code_;
  std::shared_ptr<const std::string> kernel_;
};

}  // namespace kerndock
