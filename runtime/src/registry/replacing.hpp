#pragma once

// How one version of a plugin takes over from another.

#include <cstdint>

#include "registry/loaded_plugin.hpp"

namespace kerndock::registry {

/// Throws unless `fresh` takes every call that `old` does, and has it read each as `old` would.
/// `vintage` is the number of the reload.
void inherit_calls(manifest::Manifest& fresh, const manifest::Manifest& old, std::uint32_t vintage);

/// Has `fresh`, which is linked, load all that `old` has loaded.
void load_as_much(LoadedPlugin& fresh, LoadedPlugin& old);

}  // namespace kerndock::registry
