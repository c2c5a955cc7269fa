#pragma once

// What manifests say of plugins and their kernels. These are copies, which no reload changes.

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "kerndock/parameter_info.hpp"

namespace kerndock {

/// A buffer of a kernel, and the parameter of its backward that holds its gradient.
struct Gradient {
  std::string buffer;
  std::string parameter;
};

/// A kernel's `backward` and `saved`.
struct BackwardInfo {
  std::string kernel{};  ///< Its bare name, in the same plugin. Empty if there is none.
  std::vector<std::string> saved{};
  std::vector<Gradient> gradients{};
};

/// Where `Kernel` has a method with a field's name, they give the same.
struct KernelInfo {
  std::string name;  ///< `plugin.kernel`.
  std::string doc{};
  std::string signature{};
  std::vector<ParameterInfo> parameters{};
  std::vector<std::string> extents{};
  std::vector<OverloadInfo> overloads{};
  bool overridable = false;  ///< Whether a caller's grid takes the place of the schema's geometry.
  std::vector<std::string> implements{};  ///< The interfaces that it claims.
  // These two are tables, as the manifest has them. Each parameter has its own part of `args` too.
  Meta meta{};
  Meta args{};
  std::vector<std::string> steps{};  ///< Empty unless it is made of other kernels.
  BackwardInfo backward{};
  /// The geometry and the computed scalars as text, if the size of an `out` uses any of them.
  std::string size_rules{};
  /// Each of its `constants`, with the values that it may have. The first is the default.
  std::vector<std::pair<std::string, std::vector<std::int64_t>>> constants{};
};

/// A plugin that is on offer.
struct PluginInfo {
  std::string name;
  std::string version{};
  std::string path{};  ///< Of its library or its folder; or else, where it came from.
  std::string doc{};
  /// Those that aren't private and that the deployment allows, in the manifest's order.
  std::vector<KernelInfo> kernels{};
  std::vector<GlobalInfo> globals{};
  Meta meta{};  ///< A table.
  /// Its `requires`: each plugin's name, and the range of its versions.
  std::vector<std::pair<std::string, std::string>> requirements{};
  bool is_isolated = false;  ///< Whether its code runs only in a worker process.
};

}  // namespace kerndock
