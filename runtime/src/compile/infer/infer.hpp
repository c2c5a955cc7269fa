#pragma once

// Inferring a kernel's schema from its PTX. Its clues suggest geometries (grids, blocks), each is
// tried by following the kernel's addresses (experiment), and one is kept if the code settles it
// (search).

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "image/launch_rules.hpp"
#include "kerndock/type.hpp"
#include "ptx/module.hpp"

namespace kerndock::compile {

struct TypedParameter {
  std::string name;
  /// For a buffer, its elements'.
  Type type;
  bool is_buffer = false;
  bool is_const = false;
  /// The `align(N)` that a struct's member needs for what it points to, or 0.
  std::uint32_t alignment = 0;
  /// Its type only stands in for one that its author is asked to give.
  bool is_placeholder = false;
};

struct InferredSchema {
  /// As `params` has them. Empty if nothing was inferred.
  std::vector<std::string> parameters{};
  /// The lines of its geometry and its conditions. Empty if it stays loose.
  std::string keys{};
  std::string loose_because{};
  /// For each parameter, whether it is a buffer that is read, and that nothing can write.
  std::vector<bool> is_only_read{};

  [[nodiscard]] bool is_loose() const { return keys.empty(); }
};

/// How many of a kernel's instructions may be followed, in all threads of all launches.
constexpr std::int64_t most_inference_steps = 400'000'000;

/// `launched` are the blocks of the file's own launches of it, if all are known.
InferredSchema infer_schema(const ptx::Module& module, const ptx::Function& kernel,
                            std::span<const TypedParameter> parameters,
                            const image::LaunchRules& rules,
                            std::int64_t steps = most_inference_steps,
                            std::span<const image::LaunchRules::Axes> launched = {});

/// `in f32 x[n]`, or for a scalar `f32 a`. `qualifiers` are `in`, `out align(16)` and so on.
std::string spell_parameter(const TypedParameter& parameter, std::string_view qualifiers,
                            std::string_view extents);

}  // namespace kerndock::compile
