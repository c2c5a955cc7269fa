#pragma once

// Throwing an `Error` with a formatted message, and adding context to one.

#include <string_view>
#include <utility>

#include "base/text.hpp"
#include "kerndock/error.hpp"

namespace kerndock {

[[noreturn]] void fail_erased(Code code, fmt::string_view pattern, fmt::format_args values);

/// Throws an `Error`. Marked cold, so that callers pay for a message only when they fail.
template <class... Values>
[[noreturn, gnu::cold, gnu::noinline]] void fail(Code code,
                                                 fmt::format_string<const Values&...> pattern,
                                                 const Values&... values) {
  fail_erased(code, pattern, fmt::make_format_args(values...));
}

/// Throws it with `subject: ` before its message.
[[noreturn]] void fail_again(const Error& error, std::string_view subject);

/// Runs `action`, and puts `subject: ` before the message of any `Error` that it throws.
template <class Action>
decltype(auto) with_context(std::string_view subject, Action&& action) {
  try {
    return std::forward<Action>(action)();
  } catch (const Error& error) {
    fail_again(error, subject);
  }
}

}  // namespace kerndock
