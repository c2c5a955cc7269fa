#pragma once

// What every test needs, and nothing that isn't public.

#include <doctest/doctest.h>

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "kerndock/error.hpp"

namespace kerndock::test {

/// The error that `action` throws. The test fails if it throws none.
template <class Action>
Error error_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  FAIL("nothing was thrown");
  return {Code::io, ""};
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace kerndock::test

/// Checks that `text` holds each of the parts that follow it.
#define CHECK_MENTIONS(text, ...)                                                           \
  do {                                                                                      \
    const std::string whole_text(text);                                                     \
    for (const std::string& part : std::initializer_list<std::string>{__VA_ARGS__}) {       \
      CHECK_MESSAGE(kerndock::test::contains(whole_text, part), part, " in: ", whole_text); \
    }                                                                                       \
  } while (false)

/// Checks that `statement` throws an `Error` with that code, whose message holds each of the rest.
#define CHECK_REFUSED(statement, expected, ...)                                             \
  do {                                                                                      \
    const kerndock::Error refusal = kerndock::test::error_of([&] { (void)(statement); });   \
    CHECK_MESSAGE(refusal.code() == kerndock::Code::expected, std::string(refusal.what())); \
    CHECK_MENTIONS(refusal.what(), __VA_ARGS__);                                            \
  } while (false)

template <class T>
struct doctest::StringMaker<std::vector<T>> {
  static String convert(const std::vector<T>& values) {
    String text = "[";
    for (std::size_t i = 0; i < values.size() && i < 32; ++i) {
      text += (i == 0 ? String() : String(", ")) + toString(values[i]);
    }
    return text + "]";
  }
};
