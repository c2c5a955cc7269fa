#pragma once

// One kernel, taken out of its module with all that it reaches. The passes make others of these.

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/module.hpp"

namespace kerndock::ptx {

/// The names that the passes make start with this.
inline constexpr std::string_view reserved_prefix = "$kd";

struct Excerpt {
  /// It has no debugging information, and its last item is its one kernel.
  Module module;

  [[nodiscard]] const Function& kernel() const { return std::get<Function>(module.items.back()); }
  [[nodiscard]] Function& kernel() { return std::get<Function>(module.items.back()); }
  /// Those that have bodies, the kernel too.
  [[nodiscard]] std::vector<const Function*> functions() const;
};

/// Whether a copy of a variable in global or constant memory is as good as the original.
using MayCopy = std::function<bool(const Variable&)>;

/// Throws `unsupported`, with the reason, unless the kernel would do the same in another module.
Excerpt excerpt_of(const Module& module, const std::string& kernel, const MayCopy& may_copy);

/// The most that `align_variables` asks of a shared one.
inline constexpr std::uint64_t widest_shared_alignment = 128;

/// Aligns each variable in `space` as well as it may have been where it lay before. Code often
/// reads an array by vectors without declaring that, and is right only since the array comes first.
void align_variables(Excerpt& code, Space space);

/// Has it read memory that other code may have written since it was launched.
void make_loads_coherent(Excerpt& code);

/// Raises its target and its version to at least those.
void raise_target(Module& module, const std::string& target, const std::string& version);

/// `source` is part of a body, in the passes' own words.
std::vector<Statement> parse_statements(std::string_view source);

}  // namespace kerndock::ptx
