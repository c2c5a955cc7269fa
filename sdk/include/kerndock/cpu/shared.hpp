#pragma once

// What the builder turns `__shared__` into. One thread of the operating system runs one block at a
// time, so a static shared variable is a `thread_local` one.

#include <type_traits>

#include "kerndock/cpu/running.hpp"

namespace kerndock_cpu {

/// `extern __shared__ T name[];` becomes `T (&name)[] = DynamicShared{};`.
struct DynamicShared {
  template <class Array>
  operator Array&() const {
    return *static_cast<Array*>(current_launch->shared);
  }
};

/// Follows the declaration of each static one.
template <class T>
void note_shared(T& variable) {
  note(KERNDOCK_NOTE_SHARED, __builtin_addressof(variable), sizeof variable);
}

/// The type of a name that was declared `extern __shared__` outside any function, if it still
/// means that.
template <class T>
using DynamicArray = std::enable_if_t<std::is_array_v<T> && std::extent_v<T> == 0, T>;

}  // namespace kerndock_cpu
