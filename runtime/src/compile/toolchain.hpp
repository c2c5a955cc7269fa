#pragma once

// The compilers on this machine.

#include <optional>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "image/target.hpp"

namespace kerndock::compile {

/// Where a CUDA toolkit may be: `CUDA_HOME`, `CUDA_PATH`, around the `PATH`'s nvcc,
/// /usr/local/cuda.
std::vector<fs::path> toolkit_folders();

/// nvcc: from `CUDACXX`, or in one of those. `CUDACXX=none` hides it.
std::optional<fs::path> find_nvcc();

/// The C++ compiler: from `CXX`, or on the `PATH`. Throws if there is none.
fs::path find_host_compiler();

/// The program that `name` is the path or the name of. Throws if there is none.
fs::path require_program(const std::string& name);

/// The folder that holds a toolkit's `bin` and `include`.
fs::path toolkit_of(const fs::path& nvcc);

/// Those of the usual architectures that this nvcc can compile for.
std::vector<image::Target> default_targets(const fs::path& nvcc);

}  // namespace kerndock::compile
