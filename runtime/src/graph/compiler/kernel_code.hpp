#pragma once

// The PTX of a kernel that is loaded, if a rewritten copy of it is sure to give the same bits.

#include <map>
#include <optional>
#include <string>

#include "backend/device.hpp"
#include "ptx/rewrite/traits.hpp"
#include "registry/loaded_plugin.hpp"

namespace kerndock::graph {

struct KernelCode {
  std::string obstacle{};  ///< Why it can't be rewritten at all. The rest means nothing then.
  ptx::Excerpt excerpt{};
  ptx::Traits traits{};
};

/// Reads each module, and each kernel, once.
class KernelCodes {
 public:
  explicit KernelCodes(const backend::DeviceInfo& device) : device_(device) {}

  /// It lasts as long as this does.
  const KernelCode& of(const registry::Callable& kernel);

 private:
  KernelCode read(const registry::Callable& kernel);

  const backend::DeviceInfo& device_;
  std::map<const image::Image*, ptx::Module> modules_;
  std::map<const registry::Callable*, KernelCode> kernels_;
};

}  // namespace kerndock::graph
