#pragma once

// The names that a kernel's expressions may use. Each has a numbered slot for its value in a call.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kerndock/tuning.hpp"
#include "schema/type.hpp"

namespace kerndock::schema {

using Slot = std::uint16_t;

/// Every scope starts with these. `block`, `grid` and `cluster` each have three: x, y and z.
namespace slot {
inline constexpr Slot block = 0;
inline constexpr Slot grid = 3;
inline constexpr Slot cluster = 6;
inline constexpr Slot shared = 9;
inline constexpr Slot sms = 10;
inline constexpr Slot first_name = 11;
inline constexpr Slot limit = 512;
inline constexpr Slot none = 0xffff;
}  // namespace slot

/// What a scope calls the slot that says whether an optional buffer is given.
inline std::string presence_of(std::string_view buffer) {
  return "present(" + std::string(buffer) + ")";
}

class Scope {
 public:
  Scope() = default;
  explicit Scope(TypeBindings types, NamedIntegers constants = {})
      : types_(std::move(types)), constants_(std::move(constants)) {}

  /// Gives a new name a slot. Throws if there are too many.
  Slot add(std::string name);
  [[nodiscard]] std::optional<Slot> find(std::string_view name) const;
  [[nodiscard]] std::string_view name(Slot slot) const;

  /// How many slots there are, the built-in ones included.
  [[nodiscard]] Slot size() const { return static_cast<Slot>(slot::first_name + names_.size()); }
  /// Every name that an expression may use.
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] const TypeBindings& types() const { return types_; }
  /// They have no slots: an expression reads each as the number that it stands for.
  [[nodiscard]] const NamedIntegers& constants() const { return constants_; }
  [[nodiscard]] std::optional<std::int64_t> constant(std::string_view name) const;

 private:
  std::vector<std::string> names_;
  TypeBindings types_;
  NamedIntegers constants_;
};

}  // namespace kerndock::schema
