#pragma once

// NVRTC, opened at run time, and only when something has to be compiled.

#include <optional>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "image/target.hpp"

namespace kerndock::compile {

/// Where NVRTC is. Finding it doesn't load it.
struct NvrtcFiles {
  fs::path library;
  /// The toolkit's headers, if they are installed.
  std::vector<fs::path> include_folders;
};

/// Looks in `KERNDOCK_NVRTC`, `LD_LIBRARY_PATH`, the toolkit that nvcc is in or `CUDA_HOME` names,
/// and the system's libraries. It prefers one that a driver of that major version can run code
/// from.
std::optional<NvrtcFiles> find_nvrtc(int driver_major);

struct NvrtcOutput {
  bool succeeded = false;
  std::string log;
  /// The one asked for; or, for a GPU that is newer than NVRTC, the last that it knows.
  image::Target target;
  std::string ptx;
  std::string cubin;  ///< Empty for such a GPU.
  /// The compiled name of what each expression is the address of.
  std::vector<std::string> names;
};

/// Any thread may call it. It throws only if the library can't be used at all.
NvrtcOutput run_nvrtc(const fs::path& library, const std::string& source, image::Target target,
                      std::vector<std::string> options,
                      const std::vector<std::string>& expressions);

}  // namespace kerndock::compile
