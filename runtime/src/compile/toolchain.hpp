#pragma once

// The compilers on this machine.

#include <optional>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "image/target.hpp"

namespace kerndock {

/// nvcc: from `CUDACXX`, under `CUDA_HOME` or `CUDA_PATH`, on the `PATH`, or in /usr/local/cuda.
std::optional<fs::path> find_nvcc();

/// The C++ compiler: from `CXX`, or on the `PATH`. Throws if there is none.
fs::path find_host_compiler();

/// The program that `name` is the path or the name of. Throws if there is none.
fs::path require_program(const std::string& name);

/// The folder that holds a toolkit's `bin` and `include`.
fs::path toolkit_of(const fs::path& nvcc);

/// Those of the usual architectures that this nvcc can compile for.
std::vector<Target> default_targets(const fs::path& nvcc);

}  // namespace kerndock
