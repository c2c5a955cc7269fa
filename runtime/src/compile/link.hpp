#pragma once

// Putting a manifest and its images together as a plugin.

#include <set>
#include <span>
#include <string>

#include "compile/cpu/object_code.hpp"
#include "image/image.hpp"

namespace kerndock::compile {

/// What a plugin holds beside its manifest.
struct PluginContents {
  /// The data of CPU and host code is its object file.
  std::span<const image::Image> images;
  // As `kerndock_plugin` has them, or empty.
  std::string sources{};
  std::string tuning{};
};

/// What the manifest's `link` made a library depend on.
struct LinkerReads {
  /// The static libraries and objects that the linker opened.
  std::set<fs::path> archives;
  /// Where a new library would hide one that it found.
  std::set<fs::path> misses;
};

/// The bytes of a shared library. `folder` is the manifest's.
std::string link_library(const manifest::Manifest& manifest, const fs::path& folder,
                         const PluginContents& contents, const HostTools& tools,
                         LinkerReads* reads = nullptr);

/// The bytes of an object file that a build system can link into such a library.
std::string link_object(const manifest::Manifest& manifest, const fs::path& folder,
                        const PluginContents& contents, const HostTools& tools);

/// The bytes of an object file that registers the plugin with the runtime before `main`. Its one
/// global symbol is `anchor`, by which a linker can be made to take it in.
std::string link_static(const manifest::Manifest& manifest, const fs::path& folder,
                        const PluginContents& contents, const HostTools& tools,
                        const std::string& anchor);

/// What the linker needs for the manifest's `link`.
Command link_arguments(const manifest::Manifest& manifest, const fs::path& folder,
                       const HostTools& tools);

}  // namespace kerndock::compile
