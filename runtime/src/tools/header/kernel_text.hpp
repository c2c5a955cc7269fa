#pragma once

// One kernel's part of a typed header.

#include <cstddef>
#include <set>
#include <string>

#include "kerndock/plugin_info.hpp"

namespace kerndock::tools::header {

struct KernelText {
  /// A namespace with its choices and its `Options`.
  std::string types;
  /// A member function for each list of arguments that `dispatch` takes by position.
  std::string functions;
  /// Those that came from the manifest.
  std::set<std::string> identifiers;
};

/// `name` is its identifier in `cpp_namespace`, and `index` its place among the class's kernels.
KernelText write_kernel(const KernelInfo& kernel, const std::string& cpp_namespace,
                        const std::string& name, std::size_t index);

}  // namespace kerndock::tools::header
