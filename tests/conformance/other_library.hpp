#pragma once

#include <dlfcn.h>

#include "support/checks.hpp"

namespace kerndock::test {

/// Calls the driver as another library would. Its handles are all pointers.
template <class... Arguments>
void call_driver(const char* name, Arguments... arguments) {
  void* function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
  REQUIRE(function != nullptr);
  CAPTURE(std::string(name));
  REQUIRE(reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0);
}

}  // namespace kerndock::test
