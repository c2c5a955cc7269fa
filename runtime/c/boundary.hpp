#pragma once

// What every function of the C API does at its edge: check pointers, and catch exceptions.

#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>

#include "base/fail.hpp"
#include "command/abi_values.hpp"
#include "kerndock/kerndock.h"

namespace kerndock::c {

/// Notes the exception that is being handled as this thread's last error.
kerndock_status note_failure() noexcept;

template <class Action>
kerndock_status guard(const Action& action) noexcept {
  try {
    action();
    return KERNDOCK_OK;
  } catch (...) {
    return note_failure();
  }
}

using command::non_null;
using command::span_of;

inline std::string_view or_empty(const char* text) { return text != nullptr ? text : ""; }

/// Gives the caller a new handle on what `make` returns.
template <class Handle, class Make>
kerndock_status create(Handle** result, const Make& make) noexcept {
  return guard([&] {
    non_null(result, "the place for the result");
    *result = std::make_unique<Handle>(make()).release();
  });
}

template <class Handle>
void destroy(Handle* handle) noexcept {
  const std::unique_ptr<Handle> owned(handle);
}

}  // namespace kerndock::c

/// A pointer that must not be null, named in the message as it is in the header.
#define KERNDOCK_NEED(pointer) (kerndock::c::non_null(pointer, #pointer))
