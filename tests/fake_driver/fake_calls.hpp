#pragma once

// What the fake driver's functions are written with.

#include <cstddef>
#include <cstdint>
#include <map>
#include <string_view>

#include "fake_driver/fake_driver.hpp"

namespace kerndock::test {

/// What a function needs before it can do its work.
enum class Needs { nothing, working_gpu, current_context };

/// Notes a call, and says whether it is to fail.
CUresult enter(const char* name, Needs needs);

void* create_memory(std::size_t bytes);
template <class Handle>
void create(Handle* handle, std::size_t bytes = 8) {
  *handle = reinterpret_cast<Handle>(create_memory(bytes));
}
void use(const void* handle);
void destroy(void* handle);

inline char* address(CUdeviceptr pointer) {
  return reinterpret_cast<char*>(pointer);  // NOLINT(performance-no-int-to-ptr)
}

using Table = std::map<std::string_view, void*>;

/// Adds a function whose body runs unless `enter` says that it fails. The body may set `result`.
#define FAKE(name, needs, parameters, ...)                            \
  table[#name] = reinterpret_cast<void*>(+[] parameters -> CUresult { \
    CUresult result = enter(#name, Needs::needs);                     \
    if (result == CUDA_SUCCESS) {                                     \
      __VA_ARGS__;                                                    \
    }                                                                 \
    return result;                                                    \
  })

/// Adds one that undoes something. It does so even when it reports a failure, since its caller
/// could do nothing more.
#define FAKE_UNDO(name, parameters, ...)                              \
  table[#name] = reinterpret_cast<void*>(+[] parameters -> CUresult { \
    const CUresult result = enter(#name, Needs::nothing);             \
    __VA_ARGS__;                                                      \
    return result;                                                    \
  })

/// Streams, events, graphs, and all that is queued on them.
void add_work(Table& table);

}  // namespace kerndock::test
