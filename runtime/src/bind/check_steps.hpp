#pragma once

// Checking a plugin's steps as far as they can be before there is a call.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "bind/call.hpp"
#include "manifest/manifest.hpp"

namespace kerndock::bind {

/// What a kernel comes to, with the steps of its steps written out.
struct Expansion {
  int depth = 0;
  std::size_t calls = 1;
  bool has_state = false;
};

struct StepCallee {
  const KernelSchema* kernel = nullptr;  ///< Null if that can't be known yet.
  Expansion expansion{};                 ///< It is read only for another plugin's.
};

/// Throws if there is no such kernel that the plugin may call.
using FindCallee = std::function<StepCallee(std::string_view name)>;

/// Returns each kernel's. Throws `ORIGIN:LINE: ...` for a step whose kernel can't take its
/// arguments, for an output that no step writes, and for steps that are circular or too many.
/// `vintage` is as for an `Arrangement`.
std::vector<Expansion> check_steps(const manifest::Manifest& manifest, const FindCallee& find,
                                   std::uint32_t vintage = 0);

/// The same with no other plugin at hand, as when this one is built.
void check_own_steps(const manifest::Manifest& manifest);

}  // namespace kerndock::bind
