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
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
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

  /// Checks and queues one of this plugin's kernels. A buffer is a `std::span` of device memory.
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

  /// Writes to the runtime's log, at one of the `KERNDOCK_LOG_*` levels.
  void log(std::uint32_t level, const std::string& message) const {
    call_.log(&call_, level, message.c_str());
  }

 private:
  template <class T>
  static std::string spell() {
    constexpr kerndock_glue::Description type = kerndock_glue::describe(kerndock_glue::Tag<T>{});
    static_assert(type.pointer == 0, "pass device memory as a std::span");
    const std::string lanes = type.lanes > 1 ? "x" + std::to_string(type.lanes) : "";
    switch (type.kind) {
      case 's': return "bytes<" + std::to_string(type.size) + ">";
      case 'b': return "bool";
      case 'c': return "char";
      case 'h': return "f16" + lanes;
      case 'g': return "bf16" + lanes;
      default:
        return static_cast<char>(type.kind) + std::to_string(8 * type.size / type.lanes) + lanes;
    }
  }

  template <class T>
  static kerndock_value erase(const T& scalar, std::string& type) {
    type = spell<T>();
    return {sizeof(kerndock_value), KERNDOCK_VALUE_SCALAR, type.c_str(), &scalar, 1, nullptr};
  }

  template <class T, std::size_t Extent>
  static kerndock_value erase(const std::span<T, Extent>& buffer, std::string& type) {
    type = spell<std::remove_const_t<T>>();
    return {sizeof(kerndock_value),
            std::is_const_v<T> ? KERNDOCK_VALUE_CONST_BUFFER : KERNDOCK_VALUE_BUFFER,
            type.c_str(),
            buffer.data(),
            buffer.size(),
            nullptr};
  }

  static kerndock_value erase(std::nullptr_t /*null*/, std::string& /*type*/) {
    return {sizeof(kerndock_value), KERNDOCK_VALUE_NULL, "", nullptr, 0, nullptr};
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
