#pragma once

// The form of a call: all that its arguments say, apart from their values, sizes and addresses.

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "kerndock/argument.hpp"

namespace kerndock::bind {

/// Calls of one form have the same arrangement, overload and kinds of buffer.
class Form {
 public:
  explicit Form(std::span<const Argument> arguments) {
    for (const Argument& argument : arguments) {
      traits_.push_back(
          {argument.type, kind_of(argument), static_cast<std::uint32_t>(argument.name.size())});
      names_ += argument.name;
    }
  }

  /// How many dimensions its layout has. With none, it is flat, and so has one.
  static std::size_t rank_of(const Argument& argument) {
    return argument.layout != nullptr ? argument.layout->shape().size() : 1;
  }

  [[nodiscard]] bool is_form_of(std::span<const Argument> arguments) const {
    if (arguments.size() != traits_.size()) return false;
    const Traits* traits = traits_.data();
    const char* names = names_.data();
    for (const Argument& argument : arguments) {
      if (std::memcmp(&traits->type, &argument.type, sizeof(Type)) != 0 ||
          traits->kind != kind_of(argument) || traits->name_size != argument.name.size()) {
        return false;
      }
      // Names are too short for `memcmp` to pay.
      for (const char letter : argument.name) {
        if (letter != *names++) return false;
      }
      ++traits;
    }
    return true;
  }

 private:
  struct Traits {
    Type type;
    std::uint32_t kind;
    std::uint32_t name_size;
  };

  static std::uint32_t kind_of(const Argument& argument) {
    return static_cast<std::uint32_t>(argument.kind) | std::uint32_t{argument.writable} << 8 |
           std::uint32_t{argument.contiguous} << 16 |
           static_cast<std::uint32_t>(rank_of(argument)) << 24;
  }

  std::vector<Traits> traits_;  ///< By argument.
  std::string names_;           ///< Theirs, end to end.
};

}  // namespace kerndock::bind
