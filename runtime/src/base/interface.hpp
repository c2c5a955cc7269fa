#pragma once

// The base of every abstract class.

namespace kerndock {

/// A base for objects that are used through pointers, and so are neither copied nor moved.
class Interface {
 public:
  Interface() = default;
  Interface(const Interface&) = delete;
  Interface& operator=(const Interface&) = delete;
  virtual ~Interface() = default;
};

}  // namespace kerndock
