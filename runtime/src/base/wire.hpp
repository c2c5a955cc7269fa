#pragma once

// Messages between processes of one build: values as bytes, and back.
//
// A struct is sent member by member if `fields(it)` ties them, and otherwise as it lies in memory.
// Only the first is safe to read from a process that may have gone wrong.

#include <array>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

#include "base/fail.hpp"

namespace kerndock::wire {

/// `T`, const or not, so that one `fields` serves for writing and for reading.
template <class Some, class T>
concept Is = std::same_as<std::remove_const_t<Some>, T>;

template <class T>
concept HasFields = requires(T& value) {
  fields(value);
};

class Writer {
 public:
  explicit Writer(std::string& bytes) : bytes_(bytes) {}

  template <class... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }

 private:
  template <class T>
  void put(const T& value) {
    if constexpr (HasFields<T>) {
      std::apply(*this, fields(value));
    } else {
      static_assert(std::is_trivially_copyable_v<T>);
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    }
  }
  void put(std::string_view text) {
    put(text.size());
    bytes_.append(text);
  }
  void put(const std::string& text) { put(std::string_view(text)); }
  template <class T>
  void put(const std::vector<T>& items) {
    put(items.size());
    for (const T& item : items) put(item);
  }
  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }

  std::string& bytes_;
};

/// It throws `io` for bytes that no `Writer` made, and allocates in proportion to those that it is
/// given. A `string_view` that it reads points into them.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : left_(bytes) {}

  template <class... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }
  template <class T>
  T take() {
    T value{};
    get(value);
    return value;
  }
  [[nodiscard]] std::string_view left() const { return left_; }

 private:
  std::string_view next(std::size_t count) {
    if (count > left_.size()) fail(Code::io, "a message is cut short");
    const std::string_view bytes = left_.substr(0, count);
    left_.remove_prefix(count);
    return bytes;
  }

  template <class T>
  void get(T& value) {
    if constexpr (HasFields<T>) {
      std::apply([this](auto&... members) { (*this)(members...); }, fields(value));
    } else {
      std::memcpy(static_cast<void*>(&value), next(sizeof value).data(), sizeof value);
    }
  }
  void get(bool& value) { value = take<std::uint8_t>() != 0; }
  void get(std::string_view& text) { text = next(take<std::size_t>()); }
  void get(std::string& text) { text = take<std::string_view>(); }
  template <class T>
  void get(std::vector<T>& items) {
    items.clear();
    for (auto count = take<std::size_t>(); count != 0; --count) get(items.emplace_back());
  }
  template <class T>
  void get(std::optional<T>& value) {
    value = take<bool>() ? std::optional(take<T>()) : std::nullopt;
  }

  std::string_view left_;
};

template <class... Values>
std::string pack(const Values&... values) {
  std::string bytes;
  Writer{bytes}(values...);
  return bytes;
}

/// `bytes` must hold just that.
template <class T>
T unpack(std::string_view bytes) {
  Reader reader(bytes);
  T value = reader.take<T>();
  if (!reader.left().empty()) fail(Code::io, "a message goes on past its end");
  return value;
}

}  // namespace kerndock::wire
