#pragma once

// What a schema says, for hosts that make calls they were not written for.

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "kerndock/meta.hpp"
#include "kerndock/type.hpp"

namespace kerndock {

/// The values are stable.
enum class Role : std::uint8_t { scalar, computed, in, out, inout, scratch, state };

/// Whether callers may pass such a parameter. The runtime supplies the others.
constexpr bool is_passed(Role role) {
  return role != Role::computed && role != Role::scratch && role != Role::state;
}

struct ParameterInfo {
  std::string name;
  std::string spelling;  ///< As the manifest has it: `in f32 x[n]`.
  Role role = Role::scalar;
  /// One for each of the kernel's overloads.
  std::vector<Type> types{};
  /// A buffer's, outermost first, as expressions. There are none for `[*]`.
  std::vector<std::string> extents{};
  bool optional = false;
  bool zeroed = false;
  bool inferable = false;   ///< A scalar that the buffers' shapes can supply.
  std::string type_name{};  ///< The name in the kernel's `types` that its type follows, if any.
  // How the kernel is given it. A caller passes it as any other.
  bool texture = false;
  bool tensor_map = false;
  bool member = false;  ///< Of a struct.

  // What the kernel's `args` say of it. Each may be nothing.
  std::string doc{};
  Meta meta{};
  Meta default_value{};  ///< A number or a bool; for a vector, a list of them.
  Meta min{};
  Meta max{};
  Meta choices{};  ///< A table of numbers.
  /// A reload added it, so it is passed only by name.
  bool by_name = false;
  /// The schema gives it a stride, so it may have gaps.
  bool strided = false;
};

/// One combination of a kernel's `types`. A kernel that has none has one overload, which is empty.
struct OverloadInfo {
  /// Each name, and what it stands for.
  std::vector<std::pair<std::string, Type>> types;
};

/// One of a plugin's `[globals]`.
struct GlobalInfo {
  std::string name;  ///< `plugin.global`.
  Type type;
  std::size_t count = 0;
};

}  // namespace kerndock
