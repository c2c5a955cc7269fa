#pragma once

// The function that a search is for: the configurations that it may have, and their code.

#include <cstddef>
#include <string>
#include <vector>

#include "manifest/space.hpp"
#include "registry/loaded_plugin.hpp"
#include "tuning/protocol.hpp"

namespace kerndock::tuning {

/// Any thread may use it.
class Subject {
 public:
  Subject(const registry::KernelEntry& entry, const std::string& function,
          const backend::DeviceInfo& on);

  const registry::KernelEntry& kernel;
  const backend::DeviceInfo& device;
  const manifest::Space space;
  const Configuration standard;  ///< The default.

  [[nodiscard]] const registry::Plugin& plugin() const { return kernel.plugin.plugin(); }

  /// As `Space::admitted`. Throws `unsupported` if the kernel can't have other constants.
  [[nodiscard]] std::vector<std::size_t> constants_to_try(std::vector<std::string>& warnings) const;

  /// Compiles it for a device.
  [[nodiscard]] Entrant entrant(const Configuration& configuration,
                                const backend::DeviceInfo& target) const;
  /// Throws unless the default compiles from its source, as a candidate must.
  void check_compiles() const;
  /// For a process that is on `target`, and has no call yet.
  [[nodiscard]] Setup setup(const backend::DeviceInfo& target, const TuneOptions& options) const;

  /// The `registry::code_sum` of one. Throws if the files have changed since this was made.
  [[nodiscard]] std::string sum_of(const Configuration& configuration) const;

 private:
  std::string standard_sum_;
};

}  // namespace kerndock::tuning
