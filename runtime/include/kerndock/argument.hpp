#pragma once

// A call's arguments, and how C++ values are erased into them.

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include "kerndock/array_view.hpp"
#include "kerndock/buffer.hpp"
#include "kerndock/host_view.hpp"
#include "kerndock/launch.hpp"
#include "kerndock/layout.hpp"
#include "kerndock/placeholder.hpp"
#include "kerndock/type.hpp"

namespace kerndock {

template <class T>
class PinnedBuffer;

/// A value passed by its parameter's name. Make one with `arg`.
template <class T>
struct Named {
  std::string_view name;
  T value;
};

/// Passes `value` for the parameter, extent or type called `name`. Named values come last.
template <class T>
Named<T> arg(std::string_view name, T&& value) {
  return {name, std::forward<T>(value)};
}

/// One argument of a call, with its C++ type erased. It refers to the value and owns nothing.
///
/// `dispatch` makes these itself. Build them by hand only to pass a list known at run time.
struct Argument {
  enum class Kind : std::uint8_t {
    absent,  ///< Not passed.
    null,    ///< `nullptr`, for an `optional` buffer.
    scalar,
    host,    ///< A buffer in the host's memory.
    device,  ///< A buffer in the device's.
    type,    ///< What one of the kernel's `types` stands for: `arg("T", type_of<double>)`.
  };

  /// The `gpu` of a `Placeholder`.
  static constexpr std::int32_t nowhere = -2;

  Kind kind = Kind::absent;
  bool writable = false;
  bool contiguous = true;
  Type type{};
  std::int32_t gpu = ArrayView::on_host;  ///< For an `ArrayView`, which has no `allocation`.
  const void* data = nullptr;
  std::int64_t count = 0;          ///< A buffer's elements.
  const Layout* layout = nullptr;  ///< Null for a flat buffer.
  Allocation* allocation = nullptr;
  std::string_view name{};  ///< Empty when passed by position.

  /// A scalar whose bytes are at `value`.
  static Argument scalar(Type type, const void* value) noexcept {
    return {.kind = Kind::scalar, .type = type, .data = value, .count = 1};
  }

  /// A flat buffer in the host's memory.
  static Argument host(Type type, const void* data, std::size_t count, bool writable) noexcept {
    const auto elements = static_cast<std::int64_t>(count);
    return {
        .kind = Kind::host, .writable = writable, .type = type, .data = data, .count = elements};
  }

  /// A shaped buffer in the host's memory.
  static Argument host(Type type, const void* data, const Layout& layout, bool writable) noexcept {
    return {.kind = Kind::host,
            .writable = writable,
            .contiguous = layout.contiguous(),
            .type = type,
            .data = data,
            .count = layout.count(),
            .layout = &layout};
  }

  /// A buffer in the device's memory.
  static Argument device(const AnyBuffer& buffer) noexcept {
    Argument argument = host(buffer.type_, buffer.data_, buffer.layout_, buffer.writable_);
    argument.kind = Kind::device;
    argument.allocation = buffer.allocation_.get();
    return argument;
  }

  /// Another library's array.
  static Argument array(const ArrayView& view) noexcept {
    Argument argument = host(view.type, view.data, view.layout, view.writable);
    if (view.gpu != ArrayView::on_host) argument.kind = Kind::device;
    argument.gpu = view.gpu;
    return argument;
  }

  /// A buffer that doesn't exist, as a `Placeholder` is.
  static Argument placeholder(Type type, const Layout& layout) noexcept {
    Argument argument = host(type, nullptr, layout, true);
    argument.kind = Kind::device;
    argument.gpu = nowhere;
    return argument;
  }

  /// `nullptr`, for an `optional` buffer.
  static Argument null() noexcept { return {.kind = Kind::null}; }

  /// Keeps to the overloads in which `name`, one of the kernel's `types`, stands for `type`.
  static Argument type_choice(std::string_view name, Type type) noexcept {
    return {.kind = Kind::type, .type = type, .name = name};
  }

  /// Whether it is a buffer, wherever that is.
  [[nodiscard]] bool is_buffer() const noexcept {
    return kind == Kind::host || kind == Kind::device;
  }
};

namespace detail {

template <class T, template <class> class Template>
inline constexpr bool is_a = false;
template <class T, template <class> class Template>
inline constexpr bool is_a<Template<T>, Template> = true;

template <class T>
inline constexpr bool is_span = false;
template <class T, std::size_t Extent>
inline constexpr bool is_span<std::span<T, Extent>> = true;

/// Results written to a temporary container would be lost, so it counts as read-only.
template <class Range>
inline constexpr bool outlives_call =
    std::is_lvalue_reference_v<Range> || is_span<std::remove_cv_t<Range>> ||
    is_a<std::remove_cv_t<Range>, PinnedBuffer>;

template <class T>
concept OtherArray = requires(const T& value) {
  ArrayTraits<std::remove_cvref_t<T>>::view(value);
};

/// An `ArrayView` of what has `ArrayTraits`, and anything else as it is. What `erase` makes of the
/// result lasts to the end of the expression.
template <class T>
decltype(auto) adapt(T&& value) {
  if constexpr (OtherArray<T>) {
    return ArrayTraits<std::remove_cvref_t<T>>::view(value);
  } else if constexpr (requires {
                         requires is_a<std::remove_cvref_t<T>, Named> &&
                             OtherArray<decltype(value.value)>;
                       }) {
    return Named<ArrayView>{value.name, adapt(value.value)};
  } else {
    return std::forward<T>(value);
  }
}

template <class T>
Argument erase(T&& value) {
  using Bare = std::remove_cvref_t<T>;
  static_assert(!std::same_as<Bare, Launch>, "a Launch comes first, before the arguments");
  if constexpr (std::derived_from<Bare, AnyBuffer>) {
    return Argument::device(value);
  } else if constexpr (std::same_as<Bare, ArrayView>) {
    return Argument::array(value);
  } else if constexpr (std::same_as<Bare, Placeholder>) {
    return Argument::placeholder(value.type, value.layout);
  } else if constexpr (is_a<Bare, Named>) {
    Argument argument = erase(std::forward<T>(value).value);
    argument.name = value.name;
    return argument;
  } else if constexpr (std::same_as<Bare, Type>) {
    return Argument::type_choice({}, value);
  } else if constexpr (is_a<Bare, HostView>) {
    using Element = std::remove_pointer_t<decltype(value.data)>;
    return Argument::host(type_of<Element>, value.data, value.layout, !std::is_const_v<Element>);
  } else if constexpr (HostRange<T>) {
    return Argument::host(type_of<ElementOf<T>>, std::data(value), std::size(value),
                          outlives_call<T> && !std::is_const_v<ElementOf<T>>);
  } else if constexpr (std::is_null_pointer_v<Bare>) {
    return Argument::null();
  } else {
    return Argument::scalar(type_of<Bare>, &value);
  }
}

inline constexpr Launch no_launch{};

/// A call's arguments, erased into an array on the stack.
template <std::size_t Count>
struct Erased {
  const Launch& launch;
  std::array<Argument, Count> arguments;
};

inline Erased<0> erase_all() { return {no_launch, {}}; }

template <class First, class... Rest>
auto erase_all(First&& first, Rest&&... rest) {
  if constexpr (std::same_as<std::remove_cvref_t<First>, Launch>) {
    return Erased<sizeof...(Rest)>{first, {erase(std::forward<Rest>(rest))...}};
  } else {
    return Erased<1 + sizeof...(Rest)>{
        no_launch, {erase(std::forward<First>(first)), erase(std::forward<Rest>(rest))...}};
  }
}

}  // namespace detail
}  // namespace kerndock
