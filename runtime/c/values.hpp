#pragma once

// C's types, shapes and arguments, as C++'s.

#include <array>
#include <cstddef>
#include <cstdint>
#include <forward_list>
#include <span>
#include <vector>

#include "kerndock/kerndock.h"
#include "kerndock/kerndock.hpp"

namespace kerndock::c {

Type to_type(kerndock_type type);
kerndock_type from_type(Type type);

Shape to_shape(std::size_t rank, const std::int64_t* shape);
/// `strides` may be null.
Layout to_layout(std::size_t rank, const std::int64_t* shape, const std::int64_t* strides);
Dim3 to_axes(std::size_t axes, const std::int64_t* sizes);
/// `launch` may be null.
Launch to_launch(const kerndock_launch* launch);

/// Flat host memory. Its pointer may be null only if it is empty.
Argument to_host(Type type, const void* values, std::size_t count, bool writable);

/// A usual call's take no memory from the heap.
class Arguments {
 public:
  Arguments(const kerndock_argument* arguments, std::size_t count);
  Arguments(const Arguments&) = delete;
  Arguments& operator=(const Arguments&) = delete;
  ~Arguments() = default;

  [[nodiscard]] std::span<const Argument> list() const { return list_; }

 private:
  Argument convert(const kerndock_argument& argument);

  std::array<Argument, 8> few_;
  std::vector<Argument> many_;
  std::span<Argument> list_;
  std::forward_list<Layout> layouts_;
};

}  // namespace kerndock::c
