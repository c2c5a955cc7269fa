#pragma once

// For host functions written in C++. One takes a `HostCall&`, then the schema's parameters:
//
//   void normalize(kerndock::HostCall& call, const float* x, float* total, float* out, int n) {
//     call.dispatch("sum", std::span(x, n), std::span(total, 1));
//     call.dispatch("divide", std::span(x, n), std::span(total, 1), std::span(out, n));
//   }
//
// Its pointers are to the device's memory. An exception that it throws reaches the caller as an
// error. A plugin links nothing for this header.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "kerndock/abi/host.h"
#include "kerndock/glue/describe.hpp"

namespace kerndock {

/// What a host function is given. Only its own thread may use it, and only until it returns.
class HostCall {
 public:
  /// For a kernel whose schema leaves its geometry open. What is empty is the schema's.
  struct Geometry {
    std::vector<std::int64_t> grid{};
    std::vector<std::int64_t> block{};
    std::int64_t shared = -1;
  };

  /// A value that is passed by its parameter's or extent's name, after the others.
  template <class T>
  struct Named {
    const char* name;
    T value;
  };

  /// Device memory with a shape. Make one with `array`.
  template <class T, std::size_t Rank>
  struct Array {
    T* data;
    std::array<std::int64_t, Rank> shape;
    std::array<std::int64_t, Rank> strides;
    bool has_strides;
  };

  /// Any integer, so that `{rows, cols}` needs no casts.
  struct Extent {
    template <class Integer, class = std::enable_if_t<std::is_integral_v<Integer>>>
    Extent(Integer given)  // NOLINT(google-explicit-constructor)
        : value(static_cast<std::int64_t>(given)) {}

    std::int64_t value;
  };

  explicit HostCall(const kerndock_host_call& call) : call_(call) {}

  [[nodiscard]] bool on_cpu() const { return call_.device < 0; }
  /// The GPU's ordinal. Its primary context is current.
  [[nodiscard]] int device() const { return call_.device; }
  /// The caller's `cudaStream_t`, on which all work must be queued. Null on the CPU.
  [[nodiscard]] void* stream() const { return call_.stream; }

  /// The value of one of the schema's extents or integers.
  [[nodiscard]] std::int64_t extent(const char* name) const {
    std::int64_t value = 0;
    if (call_.extent(&call_, name, &value) == 0) return value;
    throw std::invalid_argument(std::string("this call has no extent called ") + name);
  }

  /// How many elements the schema's parameter number `index`, counted from 0, may reach.
  [[nodiscard]] std::uint64_t count(std::size_t index) const { return call_.counts[index]; }

  template <class T>
  static Named<T> arg(const char* name, T value) {
    return {name, value};
  }

  /// Gives device memory a shape: `call.array(x, {rows, cols})`.
  template <class T, std::size_t Rank>
  static Array<T, Rank> array(T* data, const Extent (&shape)[Rank]) {
    return {data, values_of(shape), {}, false};
  }
  /// The same, with gaps. Strides are in elements.
  template <class T, std::size_t Rank>
  static Array<T, Rank> array(T* data, const Extent (&shape)[Rank], const Extent (&strides)[Rank]) {
    return {data, values_of(shape), values_of(strides), true};
  }

  /// Checks and queues one of this plugin's kernels, or by its full name one of a plugin that this
  /// requires. A buffer is a `std::span` of device memory, or an `array`.
  template <class... Args>
  void dispatch(const char* kernel, const Geometry& geometry, const Args&... args) const {
    std::array<std::string, sizeof...(Args)> types;
    [[maybe_unused]] std::size_t next = 0;
    const std::array<kerndock_value, sizeof...(Args)> values{erase(args, types[next++])...};
    std::array<const kerndock_value*, sizeof...(Args)> list{};
    std::transform(values.begin(), values.end(), list.begin(), [](auto& value) { return &value; });
    const kerndock_geometry erased = erase(geometry);
    if (const char* error = call_.dispatch(&call_, kernel, &erased, list.data(), list.size())) {
      throw std::runtime_error(error);
    }
  }
  template <class... Args>
  void dispatch(const char* kernel, const Args&... args) const {
    dispatch(kernel, Geometry{}, args...);
  }

  /// The instance's `T` for this device. It is made from `args` on first use, and destroyed with
  /// the instance, after its work. Calls of one instance take turns with it. After a reload it is
  /// made anew, unless it is trivially copyable and still has the same name and size.
  template <class T, class... Args>
  T& state(Args&&... args) const {
    if (call_.size < offsetof(kerndock_host_call, state) + sizeof call_.state) {
      throw std::runtime_error("call.state needs a later release of Kerndock");
    }
    std::exception_ptr failure;
    auto make = [&]() noexcept -> void* {
      try {
        return std::make_unique<T>(std::forward<Args>(args)...).release();
      } catch (...) {
        failure = std::current_exception();
        return nullptr;
      }
    };
    const kerndock_state_kind kind{
        sizeof kind,
        std::is_trivially_copyable_v<T>,
        name_of<T, sizeof(T), alignof(T)>(),
        [](void* context) { return (*static_cast<decltype(make)*>(context))(); },
        &make,
        [](void* object) { std::default_delete<T>()(static_cast<T*>(object)); }};
    void* object = nullptr;
    const char* error = call_.state(&call_, &kind, &object);
    if (failure) std::rethrow_exception(failure);
    if (error != nullptr) throw std::runtime_error(error);
    return *static_cast<T*>(object);
  }

  /// Writes to the runtime's log, at one of the `KERNDOCK_LOG_*` levels.
  void log(std::uint32_t level, const std::string& message) const {
    call_.log(&call_, level, message.c_str());
  }

 private:
  template <class T, std::size_t Size, std::size_t Alignment>
  static const char* name_of() {
    return static_cast<const char*>(__PRETTY_FUNCTION__);
  }

  template <class T>
  static std::string spell() {
    constexpr kerndock_glue::Description type = kerndock_glue::describe(kerndock_glue::Tag<T>{});
    static_assert(type.pointer == 0, "pass device memory as a std::span");
    const std::string lanes = type.lanes > 1 ? "x" + std::to_string(type.lanes) : "";
    switch (type.kind) {
      case 's': return "bytes<" + std::to_string(type.size) + ">";
      case 'b': return "bool";
      case 'c': return "char";
      case '4': return "f8e4m3" + lanes;
      case '5': return "f8e5m2" + lanes;
      case 'h': return "f16" + lanes;
      case 'g': return "bf16" + lanes;
      default:
        return static_cast<char>(type.kind) + std::to_string(8 * type.size / type.lanes) + lanes;
    }
  }

  template <std::size_t Rank>
  static std::array<std::int64_t, Rank> values_of(const Extent (&extents)[Rank]) {
    std::array<std::int64_t, Rank> values{};
    for (std::size_t axis = 0; axis < Rank; ++axis) values[axis] = extents[axis].value;
    return values;
  }

  static kerndock_value make_value(std::uint32_t kind, const std::string& type, const void* data,
                                   std::uint64_t count) {
    kerndock_value value{};
    value.size = sizeof value;
    value.kind = kind;
    value.type = type.c_str();
    value.data = data;
    value.count = count;
    return value;
  }

  template <class T>
  static kerndock_value erase(const T& scalar, std::string& type) {
    type = spell<T>();
    return make_value(KERNDOCK_VALUE_SCALAR, type, &scalar, 1);
  }

  template <class T, std::size_t Count>
  static kerndock_value erase(const std::span<T, Count>& buffer, std::string& type) {
    type = spell<std::remove_const_t<T>>();
    return make_value(std::is_const_v<T> ? KERNDOCK_VALUE_CONST_BUFFER : KERNDOCK_VALUE_BUFFER,
                      type, buffer.data(), buffer.size());
  }

  template <class T, std::size_t Rank>
  static kerndock_value erase(const Array<T, Rank>& shaped, std::string& type) {
    type = spell<std::remove_const_t<T>>() + "[]";
    kerndock_value value =
        make_value(std::is_const_v<T> ? KERNDOCK_VALUE_CONST_ARRAY : KERNDOCK_VALUE_ARRAY, type,
                   shaped.data, 0);
    value.shape = shaped.shape.data();
    value.strides = shaped.has_strides ? shaped.strides.data() : nullptr;
    value.rank = Rank;
    return value;
  }

  static kerndock_value erase(std::nullptr_t /*null*/, std::string& type) {
    return make_value(KERNDOCK_VALUE_NULL, type, nullptr, 0);
  }

  template <class T>
  static kerndock_value erase(const Named<T>& named, std::string& type) {
    kerndock_value value = erase(named.value, type);
    value.name = named.name;
    return value;
  }

  static kerndock_geometry erase(const Geometry& geometry) {
    if (geometry.grid.size() > 3 || geometry.block.size() > 3) {
      throw std::invalid_argument("a grid or a block has at most three axes");
    }
    kerndock_geometry erased{sizeof erased,
                             static_cast<std::uint16_t>(geometry.grid.size()),
                             static_cast<std::uint16_t>(geometry.block.size()),
                             {},
                             {},
                             geometry.shared};
    std::copy(geometry.grid.begin(), geometry.grid.end(), std::begin(erased.grid));
    std::copy(geometry.block.begin(), geometry.block.end(), std::begin(erased.block));
    return erased;
  }

  const kerndock_host_call& call_;
};

}  // namespace kerndock
