// Converts the values that cross a C boundary, from the C API or a host function, to C++'s.

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <new>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/fail.hpp"
#include "kerndock/abi/host.h"
#include "kerndock/argument.hpp"

namespace kerndock::command {

template <class T>
T* non_null(T* pointer, std::string_view name) {
  if (pointer == nullptr) fail(Code::bad_argument, "{} is a null pointer", name);
  return pointer;
}

/// A C array, whose pointer may be null if it is empty.
template <class T>
std::span<T> span_of(T* items, std::size_t count, std::string_view name) {
  return {count == 0 ? items : non_null(items, name), count};
}

/// `code` is a `kerndock_type`.
Type to_type(std::uint64_t code);

Shape to_shape(std::size_t rank, const std::int64_t* shape);
/// `strides` may be null.
Layout to_layout(std::size_t rank, const std::int64_t* shape, const std::int64_t* strides);

/// A grid or a block. Throws if it has more than three axes.
Dim3 to_axes(std::size_t axes, const std::int64_t* sizes);
/// `geometry` may be null, and of any release's size.
Launch to_launch(const kerndock_geometry* geometry);

/// `kind` may be of any release's size. Throws if it lacks anything.
kerndock_state_kind to_state_kind(const kerndock_state_kind* kind);

/// Flat host memory. Its pointer may be null only if it is empty.
Argument to_host(Type type, const void* data, std::size_t count, bool writable);

/// `value` may be of any release's size. If it has a shape, the result points to `layout`, which
/// need not be initialised.
Argument to_argument(const kerndock_value* value, Layout& layout);

/// A call's converted arguments, and their layouts. A usual call's take no memory from the heap.
class AbiArguments {
 public:
  /// `convert` makes an `Argument` of one item, as `to_argument` does.
  template <class Item, class Convert>
  AbiArguments(const Item* items, std::size_t count, const Convert& convert)
      : count_(span_of(items, count, "arguments").size()), arguments_(count), layouts_(count) {
    Argument* const arguments = arguments_.data();
    Layout* const layouts = layouts_.data();
    std::size_t index = 0;
    try {
      for (; index < count; ++index) {
        // In place, since copying what has just been written stalls the processor.
        ::new (arguments + index) Argument(convert(items[index], layouts[index]));
      }
    } catch (const Error& error) {
      fail(error.code(), "arguments[{}]: {}", index, error.what());
    }
  }

  [[nodiscard]] std::span<const Argument> list() const { return {arguments_.data(), count_}; }

 private:
  /// Room for `count` of `T`: on the stack and not initialised, unless there are many.
  template <class T>
  class Storage {
   public:
    explicit Storage(std::size_t count)  // NOLINT(*-member-init): zeroing would slow every call
        : heap_(count > on_stack ? count : 0),
          data_(count > on_stack ? heap_.data() : reinterpret_cast<T*>(stack_.data())) {}
    Storage(const Storage&) = delete;
    Storage& operator=(const Storage&) = delete;
    ~Storage() = default;

    [[nodiscard]] T* data() const { return data_; }

   private:
    static_assert(std::is_trivially_copyable_v<T>);
    static constexpr std::size_t on_stack = 16;

    alignas(T) std::array<std::byte, on_stack * sizeof(T)> stack_;
    std::vector<T> heap_;
    T* data_;
  };

  std::size_t count_;
  Storage<Argument> arguments_;
  Storage<Layout> layouts_;
};

}  // namespace kerndock::command
