#pragma once

// Tying an entry of a tuning file to the code that was tuned.

#include <string>

#include "config/tuning_file.hpp"
#include "registry/plugin.hpp"

namespace kerndock::registry {

/// Whether anything else could use the variables in a kernel's file: the host, another kernel, or
/// another of its own functions.
bool shares_its_file(const manifest::Manifest& manifest, const std::string& kernel);

/// A SHA-256 of all that decides what one configuration of a function does: its files, its macros,
/// its part of the schema, and what it was held to. `configured` has a `choice`. A build has the
/// same as its sources.
std::string code_sum(const Plugin& plugin, const schema::KernelSchema& configured);

/// The manifest that an entry stands for. Throws, and says why, if the entry is stale.
manifest::Manifest manifest_for(const config::TunedEntry& entry, const Plugin& plugin);

}  // namespace kerndock::registry
