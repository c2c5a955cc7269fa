#pragma once

// What the C API's handles are. Some keep the strings that it lends out.

#include <string>
#include <utility>
#include <vector>

#include "kerndock/kerndock.h"
#include "kerndock/kerndock.hpp"

namespace kerndock::c {

template <class T>
struct Handle {
  explicit Handle(T given) : value(std::move(given)) {}

  T value;
};

template <class T>
struct HandleOnDevice : Handle<T> {
  using Handle<T>::Handle;

  std::string device = this->value.device();
};

}  // namespace kerndock::c

struct kerndock_strings : kerndock::c::Handle<std::vector<std::string>> {
  using Handle::Handle;
};
struct kerndock_config : kerndock::c::Handle<kerndock::Config> {
  using Handle::Handle;
};
struct kerndock_event : kerndock::c::Handle<kerndock::Event> {
  using Handle::Handle;
};
struct kerndock_graph : kerndock::c::Handle<kerndock::Graph> {
  using Handle::Handle;
};
struct kerndock_runtime : kerndock::c::HandleOnDevice<kerndock::Runtime> {
  using HandleOnDevice::HandleOnDevice;
};
struct kerndock_stream : kerndock::c::HandleOnDevice<kerndock::Stream> {
  using HandleOnDevice::HandleOnDevice;
};
struct kerndock_buffer : kerndock::c::HandleOnDevice<kerndock::AnyBuffer> {
  using HandleOnDevice::HandleOnDevice;
};

struct kerndock_kernel : kerndock::c::Handle<kerndock::Kernel> {
  /// A parameter's C struct, and what that points to.
  struct Parameter {
    std::vector<kerndock_type> types;
    std::vector<const char*> extents;
    kerndock_parameter lent{};
  };

  explicit kerndock_kernel(kerndock::Kernel kernel);

  kerndock::KernelInfo info = value.info();
  std::vector<Parameter> parameters;
};
