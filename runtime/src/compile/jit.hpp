#pragma once

// Compiling one file of a source plugin when a call first needs it, through the cache.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "compile/cache.hpp"
#include "compile/draft/draft.hpp"
#include "compile/unit.hpp"
#include "image/target.hpp"

namespace kerndock::compile {

/// The device that code is wanted for.
struct JitTarget {
  /// None for the CPU.
  std::optional<image::Target> gpu;
  /// Of CUDA, which decides between several NVRTCs.
  int driver_major = 99;
};

/// A way to compile, and what identifies it in a key.
struct JitCompiler;

/// Any thread may use it. A failure throws `build_failed`, with the compiler's log.
class Jit {
 public:
  Jit(const Config& config, const Log& log) : log_(log), cache_(config, log) {}

  [[nodiscard]] const Cache& cache() const { return cache_; }

  /// A .cu file's cubin and PTX. `folder` is the manifest's.
  [[nodiscard]] std::vector<image::Image> gpu_images(const Unit& unit, const fs::path& folder,
                                                     const JitTarget& target) const;

  /// The bytes of a plugin library that has just a .cu file's CPU code, or a .cpp file's host
  /// functions.
  [[nodiscard]] std::string library(const Unit& unit, const fs::path& folder) const;

  /// The text of a manifest for the one kernel of a .cu file that `entry` names.
  [[nodiscard]] std::string draft(const fs::path& file, const std::string& entry,
                                  const JitTarget& target) const;

 private:
  [[nodiscard]] std::string cached(const Unit& unit, const fs::path& folder,
                                   const std::string& product,
                                   std::span<const JitCompiler> compilers) const;

  const Log& log_;
  Cache cache_;
};

}  // namespace kerndock::compile
