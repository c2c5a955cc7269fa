#pragma once

// Compiling one file of a source plugin when a call first needs it, through the cache.

#include <optional>
#include <span>
#include <string>

#include "compile/cache.hpp"
#include "compile/doubt.hpp"
#include "compile/draft/draft.hpp"
#include "compile/gpu/nvrtc.hpp"
#include "compile/sources.hpp"
#include "compile/unit.hpp"
#include "image/target.hpp"

namespace kerndock::compile {

/// The device that code is wanted for.
struct JitTarget {
  /// None for the CPU.
  std::optional<image::Target> gpu;
  /// Of CUDA, which decides between several NVRTCs.
  int driver_major = any_driver;
};

struct JitProduct {
  std::string bytes;
  /// What it was made from, as `inputs_hold` takes it.
  std::string inputs;
};

/// A way to compile, and what identifies it in a key.
struct JitCompiler;

/// Any thread may use it. A failure throws `build_failed`, with the compiler's log. What is in the
/// cache is found without running a compiler or writing a file.
class Jit {
 public:
  Jit(const Config& config, const Log& log)
      : log_(log), cache_(config, log), is_enabled_(config.jit) {}

  /// Whether the deployment lets it be used.
  [[nodiscard]] bool is_enabled() const { return is_enabled_; }
  [[nodiscard]] const Cache& cache() const { return cache_; }

  /// A .cu file's cubin and PTX, as `image::read_packed_images` takes them.
  [[nodiscard]] JitProduct gpu_images(const Unit& unit, const Sources& sources,
                                      const JitTarget& target) const;

  /// A plugin library that has just a .cpp file's host functions.
  [[nodiscard]] JitProduct host_library(const Unit& unit, const Sources& sources) const;
  /// The same for the CPU code of a .cu file, or of the PTX that a `prebuilt` one has.
  [[nodiscard]] JitProduct cpu_library(const Unit& unit, const Sources& sources,
                                       const image::Image* prebuilt = nullptr) const;

  /// The text of a manifest for the one kernel of a .cu file that `entry` names.
  [[nodiscard]] std::string draft(const fs::path& file, const std::string& entry,
                                  const manifest::BuildSettings& build,
                                  const JitTarget& target) const;

 private:
  /// `doubts` is where the compilers leave theirs. Those are logged, now and on each later hit.
  [[nodiscard]] JitProduct cached(const Unit& unit, const Sources& sources,
                                  const std::string& product,
                                  std::span<const JitCompiler> compilers,
                                  const std::vector<Doubt>& doubts = {}) const;

  const Log& log_;
  Cache cache_;
  bool is_enabled_;
};

}  // namespace kerndock::compile
