#pragma once

// Passing the host's memory to kernels, flat or with a shape.

#include <cstddef>
#include <iterator>
#include <span>
#include <type_traits>

#include "kerndock/export.hpp"
#include "kerndock/layout.hpp"
#include "kerndock/type.hpp"

namespace kerndock {

/// Contiguous memory of the host's: a `std::vector`, `std::array`, `std::span` or C array.
template <class Range>
concept HostRange = requires(Range& range) {
  { std::data(range) } -> std::convertible_to<const void*>;
  std::size(range);
};

/// A `HostRange`'s element type, `const` if the range is.
template <HostRange Range>
using ElementOf = std::remove_pointer_t<decltype(std::data(std::declval<Range&>()))>;

/// Host memory with a shape. It owns nothing. Make one with `view`.
template <class T>
struct HostView {
  T* data = nullptr;
  Layout layout;
};

namespace detail {

/// Throws unless `layout` lies within `count` elements, or, if `exact`, covers them all.
KERNDOCK_API void check_view(const Layout& layout, std::size_t count, bool exact);

}  // namespace detail

/// Gives host memory a shape of the same size: `view(pixels, {rows, cols})`.
template <HostRange Range>
HostView<ElementOf<Range>> view(Range&& range, const Shape& shape) {
  const Layout layout(shape);
  detail::check_view(layout, std::size(range), true);
  return {std::data(range), layout};
}

/// A view of host memory with gaps. Strides are in elements.
template <HostRange Range>
HostView<ElementOf<Range>> view(Range&& range, const Shape& shape, const Shape& strides) {
  const Layout layout(shape, strides);
  detail::check_view(layout, std::size(range), false);
  return {std::data(range), layout};
}

}  // namespace kerndock
