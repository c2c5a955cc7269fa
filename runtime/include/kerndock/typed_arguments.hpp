#pragma once

// The parameters of functions that `kerndock header` writes. Each is made only from what a kernel
// could take there, so that a wrong call doesn't compile.

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstring>
#include <type_traits>
#include <utility>

#include "kerndock/argument.hpp"
#include "kerndock/type_match.hpp"

namespace kerndock::detail {

/// What `type_of` can be asked of.
template <class T>
concept HasType =
    std::is_trivially_destructible_v<T> && !std::is_pointer_v<T> && !std::is_null_pointer_v<T>;

/// A number, a vector or a struct, and not a view of others.
template <class T>
concept Value = HasType<T> && !std::is_array_v<T> && !is_span<T> && !is_a<T, HostView> &&
                !is_a<T, Named> && !OneOf<T, std::string_view, ArrayView, Launch, Type>;

/// Integers, reals and complex numbers each convert to their own kind and to the later ones.
constexpr int breadth_of(Element element) {
  if (element <= Element::u64 || element == Element::character) return 0;
  return is_complex(element) ? 2 : 1;
}

constexpr bool converts(Type given, Type wanted) {
  if (group_size(given, wanted) == 1) return true;
  const auto is_number = [](Type type) {
    return type.element != Element::bytes && type.element != Element::boolean;
  };
  return is_number(given) && is_number(wanted) && given.lanes == wanted.lanes &&
         breadth_of(given.element) <= breadth_of(wanted.element);
}

/// One parameter's choices don't stand for another's.
template <class Given, class Wanted>
concept ConvertsTo = Value<Given> && converts(type_of<Given>, type_of<Wanted>) &&
    (!std::is_enum_v<Given> || !std::is_enum_v<Wanted> || std::same_as<Given, Wanted>);

template <class Element, class Wanted, bool Writes>
concept Holds = HasType<Element> && group_size(type_of<Element>, type_of<Wanted>)
!= 0 && (!Writes || !std::is_const_v<Element>);

template <class Given>
using ViewedElement = std::remove_pointer_t<decltype(std::remove_cvref_t<Given>::data)>;

/// A `Buffer`, a range or a view that holds the right type, or an array whose type is known only
/// when the call is checked.
template <class Given, class Wanted, bool Writes>
concept BufferOf =
    OneOf<std::remove_cvref_t<Given>, AnyBuffer, ArrayView> ||
    (is_a<std::remove_cvref_t<Given>, HostView>&& Holds<ViewedElement<Given>, Wanted, Writes>) ||
    (HostRange<Given> && Holds<ElementOf<Given>, Wanted, Writes> &&
     (!Writes || outlives_call<Given> || std::derived_from<std::remove_cvref_t<Given>, AnyBuffer>));

/// What the classes below have in common: `argument()` gives what they were made from.
struct TypedArgument {};

/// It refers to the caller's buffer, so it lasts only as long as the call.
template <class Wanted, bool Writes>
class TypedBuffer : public TypedArgument {
 public:
  // NOLINTBEGIN(google-explicit-constructor,bugprone-forwarding-reference-overload)
  template <BufferOf<Wanted, Writes> Given>
  TypedBuffer(Given&& buffer) : argument_(erase(std::forward<Given>(buffer))) {}

  /// `room` is the caller's temporary, and so outlives the call.
  template <OtherArray Given>
  requires(!BufferOf<Given, Wanted, Writes>) TypedBuffer(Given&& array, ArrayView&& room = {})
      : argument_(Argument::array(room = adapt(array))) {}
  // NOLINTEND(google-explicit-constructor,bugprone-forwarding-reference-overload)

  [[nodiscard]] const Argument& argument() const { return argument_; }

 protected:
  TypedBuffer() = default;

 private:
  Argument argument_ = Argument::null();
};

}  // namespace kerndock::detail

namespace kerndock::typed {

/// Stands for `bytes<N>`, which takes any struct of that size.
template <std::size_t Size>
struct Bytes {
  std::array<std::byte, Size> bytes;
};

/// A buffer that the kernel reads, writes, or both.
template <class T>
using In = detail::TypedBuffer<T, false>;
template <class T>
using Out = detail::TypedBuffer<T, true>;
template <class T>
using InOut = detail::TypedBuffer<T, true>;

/// One of those that is `optional`, and so may be `nullptr`.
template <class Buffer>
struct OrNull : Buffer {
  using Buffer::Buffer;
  OrNull(std::nullptr_t) {}  // NOLINT(google-explicit-constructor)
};

/// A copy of a value that converts to one of `Wanted`. It keeps its own type, so the call refuses
/// a value that doesn't fit, as `dispatch` does.
template <class... Wanted>
class Scalar : public detail::TypedArgument {
 public:
  template <class Given>
  requires(detail::ConvertsTo<Given, Wanted> || ...)
      Scalar(const Given& value)  // NOLINT(google-explicit-constructor)
      : type_(type_of<Given>) {
    std::memcpy(bytes_.data(), &value, sizeof value);
  }
  /// A vector's lanes, in braces.
  template <class Lane, std::same_as<Lane>... Others>
  requires(sizeof...(Others) > 0 &&
           (detail::ConvertsTo<std::array<Lane, 1 + sizeof...(Others)>, Wanted> || ...))
      Scalar(Lane first, Others... others)  // NOLINT(google-explicit-constructor)
      : Scalar(std::array{first, others...}) {}

  [[nodiscard]] Argument argument() const {
    return type_.size != 0 ? Argument::scalar(type_, bytes_.data()) : Argument{};
  }

 protected:
  Scalar() = default;

 private:
  /// The widest lane is a `c128`.
  static constexpr std::size_t room =
      std::max({std::max(sizeof(Wanted), std::size_t{16} * type_of<Wanted>.lanes)...});

  Type type_{.size = 0};
  alignas(16) std::array<std::byte, room> bytes_{};
};

/// A scalar that may be left out.
template <class... Wanted>
struct Optional : Scalar<Wanted...> {
  using Scalar<Wanted...>::Scalar;
  Optional() = default;
};

/// What one of the kernel's `types` stands for, as `type_of<double>`. It may be left out.
class OptionalType : public detail::TypedArgument {
 public:
  OptionalType() = default;
  OptionalType(Type type)  // NOLINT(google-explicit-constructor)
      : argument_(Argument::type_choice({}, type)) {}

  [[nodiscard]] const Argument& argument() const { return argument_; }

 private:
  Argument argument_;
};

/// The first member of each kernel's `Options`. Nothing converts to it, so the others must be
/// named.
class ByName {
  [[maybe_unused]] char unused_ = 0;
};

/// For a parameter whose type depends on the overload.
template <class Given, class Parameter>
concept Fits = std::convertible_to<Given, Parameter>;

}  // namespace kerndock::typed
