#pragma once

// Which kernels a plugin's steps and host functions may call, and by what names.

#include <string_view>

#include "manifest/manifest.hpp"

namespace kerndock::manifest {

struct CalleeName {
  std::string_view plugin;
  std::string_view kernel;
};

/// A bare name is of the caller's own plugin.
CalleeName split_callee_name(std::string_view name, const Manifest& caller);
/// The same. Throws if it is of a plugin that the caller doesn't require.
CalleeName read_callee_name(std::string_view name, const Manifest& caller);

/// The kernel, in `owner`, which is the plugin that `name` has. Throws if there is none, or if it
/// is private to another than `caller`.
const schema::KernelSchema& find_callee(const CalleeName& name, const Manifest& owner,
                                        const Manifest& caller);

}  // namespace kerndock::manifest
