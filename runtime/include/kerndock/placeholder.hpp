#pragma once

// Asking what a call would write, before any of its buffers exist.

#include <string>

#include "kerndock/layout.hpp"
#include "kerndock/type.hpp"

namespace kerndock {

/// Stands for a buffer in `Stream::outputs`. It has no memory, so a dispatch refuses it.
struct Placeholder {
  Type type;
  Layout layout;
};

/// `placeholder<float>({rows, cols})`.
template <class T>
[[nodiscard]] Placeholder placeholder(const Shape& shape) {
  return {type_of<T>, Layout(shape)};
}
[[nodiscard]] inline Placeholder placeholder(Type type, const Shape& shape) {
  return {type, Layout(shape)};
}

/// A buffer that a call would write, as the schema sees it.
struct OutputInfo {
  std::string name;
  Type type;
  Shape shape;
  Shape strides;          ///< In elements. They leave gaps only if the call asks for that.
  bool is_inout = false;  ///< Otherwise it is an `out`.
};

}  // namespace kerndock
