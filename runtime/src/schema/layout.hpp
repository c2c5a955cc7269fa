#pragma once

// Arithmetic on arrays' layouts: their sizes in bytes, their rows and their spelling.

#include <cstdint>
#include <functional>
#include <string>

#include "kerndock/layout.hpp"
#include "kerndock/type.hpp"

namespace kerndock::schema {

/// The size of `count` elements. Throws if it overflows.
std::int64_t size_in_bytes(std::int64_t count, Type type);

/// Equal runs of elements at a fixed distance, like the rows of an image.
struct Rows {
  std::int64_t offset = 0;
  std::int64_t width = 0;
  std::int64_t pitch = 0;
  std::int64_t count = 1;
};

/// Calls `visit` on sets of rows that together hold each element of `layout` once.
void for_each_rows(const Layout& layout, const std::function<void(const Rows&)>& visit);

}  // namespace kerndock::schema

namespace kerndock {

/// `[2, 3]`.
std::string to_string(const Shape& shape);

}  // namespace kerndock
