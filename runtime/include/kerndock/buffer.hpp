#pragma once

// Handles to device memory, and views of it.

#include <cstddef>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include "kerndock/export.hpp"
#include "kerndock/layout.hpp"
#include "kerndock/type.hpp"

namespace kerndock {

class Allocation;

/// Device memory whose element type is known only at run time. Most code wants `Buffer<T>`.
///
/// Copies and views share the memory, which is freed after the last of them has gone and the work
/// queued on it is done. A buffer may be used from any thread.
class KERNDOCK_API AnyBuffer {
 public:
  /// An empty buffer.
  explicit AnyBuffer(Type type = {}) : type_(type) {}

  /// The device address of the first element. It may be null when there are none.
  [[nodiscard]] void* data() const noexcept { return data_; }
  [[nodiscard]] Type type() const noexcept { return type_; }
  [[nodiscard]] const Layout& layout() const noexcept { return layout_; }
  [[nodiscard]] const Shape& shape() const noexcept { return layout_.shape(); }
  /// How many elements there are.
  [[nodiscard]] std::size_t size() const noexcept {
    return static_cast<std::size_t>(layout_.count());
  }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }
  /// Whether a kernel may write it.
  [[nodiscard]] bool writable() const noexcept { return writable_; }
  /// The device that it lives on, as `Config::device` spells it. Empty if it has no memory.
  [[nodiscard]] std::string device() const;

  /// The same elements in another shape of the same size.
  [[nodiscard]] AnyBuffer reshape(const Shape& shape) const;
  /// `count` elements from `offset` on, as a flat buffer.
  [[nodiscard]] AnyBuffer slice(std::size_t offset, std::size_t count) const {
    return {*this, offset, count};
  }
  /// A view with gaps, such as a column of a matrix. Strides are in elements.
  [[nodiscard]] AnyBuffer strided(const Shape& shape, const Shape& strides) const;
  /// The same bytes as another type. The view is flat unless the two types have one size.
  [[nodiscard]] AnyBuffer as(Type type) const;
  /// A view that no kernel may write.
  [[nodiscard]] AnyBuffer read_only() const;

 protected:
  /// A slice. Calls often make these as they go, so it is inline, and is made in place.
  AnyBuffer(const AnyBuffer& whole, std::size_t offset, std::size_t count)
      : allocation_(whole.allocation_),
        type_(whole.type_),
        writable_(whole.writable_),
        layout_(Layout::Flat{}, static_cast<std::int64_t>(count)) {
    if (!whole.layout_.contiguous() || offset > whole.size() || count > whole.size() - offset) {
      whole.refuse_slice(offset, count);
    }
    data_ = static_cast<std::byte*>(whole.data_) + offset * type_.size;
  }

 private:
  friend struct Argument;
  friend class Runtime;
  friend class Stream;

  /// All of `allocation`, which may be null.
  AnyBuffer(Type type, const Layout& layout, std::shared_ptr<Allocation> allocation);
  AnyBuffer(const AnyBuffer& whole, const Layout& layout)
      : allocation_(whole.allocation_),
        data_(whole.data_),
        type_(whole.type_),
        writable_(whole.writable_),
        layout_(layout) {}
  [[noreturn]] void refuse_slice(std::size_t offset, std::size_t count) const;

  std::shared_ptr<Allocation> allocation_;
  void* data_ = nullptr;
  Type type_;
  bool writable_ = true;
  Layout layout_;
};

/// Device memory that holds elements of `T`. No kernel may write a `Buffer<const T>`.
template <class T>
class Buffer : public AnyBuffer {
 public:
  /// An empty buffer.
  Buffer() : AnyBuffer(type_of<T>) {}

  /// Views `bytes` as elements of `T`.
  explicit Buffer(const AnyBuffer& bytes)
      : AnyBuffer(std::is_const_v<T> ? bytes.as(type_of<T>).read_only() : bytes.as(type_of<T>)) {}

  /// A `Buffer<T>` converts to a `Buffer<const T>`.
  template <class Mutable, class = std::enable_if_t<std::is_same_v<const Mutable, T>>>
  Buffer(const Buffer<Mutable>& other)  // NOLINT(google-explicit-constructor)
      : AnyBuffer(other.read_only()) {}

  /// The device address of the first element. It may be null when there are none.
  [[nodiscard]] T* data() const noexcept { return static_cast<T*>(AnyBuffer::data()); }

  /// The same elements in another shape of the same size.
  [[nodiscard]] Buffer reshape(const Shape& shape) const {
    return {SameType{}, AnyBuffer::reshape(shape)};
  }
  /// `count` elements from `offset` on, as a flat buffer.
  [[nodiscard]] Buffer slice(std::size_t offset, std::size_t count) const {
    return {*this, offset, count};
  }
  /// A view with gaps, such as a column of a matrix. Strides are in elements.
  [[nodiscard]] Buffer strided(const Shape& shape, const Shape& strides) const {
    return {SameType{}, AnyBuffer::strided(shape, strides)};
  }
  /// The same bytes as elements of `U`. The view is flat unless the two types have one size.
  template <class U>
  [[nodiscard]] Buffer<U> as() const {
    return Buffer<U>(static_cast<const AnyBuffer&>(*this));
  }

 private:
  struct SameType {};

  Buffer(SameType /*tag*/, AnyBuffer&& view) : AnyBuffer(std::move(view)) {}
  Buffer(const Buffer& whole, std::size_t offset, std::size_t count)
      : AnyBuffer(whole, offset, count) {}
};

}  // namespace kerndock
