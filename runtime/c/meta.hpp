#pragma once

// Lending a manifest's values and texts through the C API.

#include <string>

#include "kerndock/c/meta.h"
#include "kerndock/meta.hpp"

namespace kerndock::c {

/// Null if it is nothing. A `kerndock_meta` is only C's name for a `Meta`.
inline const kerndock_meta* lend(const Meta& meta) {
  return meta.has_value() ? reinterpret_cast<const kerndock_meta*>(&meta) : nullptr;
}
inline const char* lend(const std::string& text) { return text.c_str(); }

/// One of `owner`'s fields; or null, if there is no owner.
template <class Owner, class Base, class Field>
auto lend(const Owner* owner, Field Base::*field) {
  return owner != nullptr ? lend(owner->*field) : nullptr;
}

}  // namespace kerndock::c
