#pragma once

// What the fake driver's functions are written with.

#include <cstddef>
#include <cstdint>
#include <map>
#include <string_view>

#include "fake_driver/fake_driver.hpp"

namespace kerndock::test {

/// Holds the fake's one lock. ThreadSanitizer sees neither that nor what is done under it, or else
/// every call would seem to order its thread with all the others.
class Lock {
 public:
  Lock();
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock();
};

/// What a function needs before it can do its work.
enum class Needs { nothing, working_gpu, current_context };

/// Notes a call, and says whether it is to fail.
CUresult enter(const char* name, Needs needs);
/// Notes what is wrong with the call under way.
void misuse(std::string_view what);

FakeDriver::Thread& this_thread();
CUcontext context_of(int gpu);
CUcontext current_context();

inline constexpr std::size_t memory_alignment = 512;
void* create_memory(std::size_t bytes);
template <class Handle>
void create(Handle* handle, std::size_t bytes = 8) {
  *handle = reinterpret_cast<Handle>(create_memory(bytes));
}
void use(const void* handle);
void destroy(void* handle);
/// Whether the driver allocated it, on the device or the host.
bool is_known_memory(const void* pointer);

/// Checks a kernel's handle, and returns its entry's name.
const std::string& use_kernel(const void* handle);
const char* image_of(const void* kernel);
FakeDriver::Places parameters_of(const void* kernel);

/// For a stream or a capture. None is given twice.
std::uint64_t new_id();
/// Checks a stream's handle, and returns the key of its state: a default stream has no address.
const void* use_stream(CUstream stream);
/// Has the host wait for all the work so far.
void wait_for_all();

/// The capture that a stream is in, or null.
FakeDriver::Capture* capture_of(CUstream stream);
/// Spoils the captures under way, if that function does so on this thread.
void check_captures(std::string_view function);
/// Spoils the capture that a stream is in, if any, for a call that must keep off such a stream.
void check_not_capturing(CUstream stream);
/// Drops a graph's references to user objects, and the graph.
void destroy_graph(void* graph);
/// Runs the destructors that this thread's call has made due. The lock must not be held.
void run_destructors();

inline char* address(CUdeviceptr pointer) {
  return reinterpret_cast<char*>(pointer);  // NOLINT(performance-no-int-to-ptr)
}

using Table = std::map<std::string_view, void*>;

/// Adds a function whose body runs unless `enter` says that it fails. The body may set `result`.
#define FAKE(name, needs, parameters, ...)                            \
  table[#name] = reinterpret_cast<void*>(+[] parameters -> CUresult { \
    const Lock lock;                                                  \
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
    const Lock lock;                                                  \
    const CUresult result = enter(#name, Needs::nothing);             \
    __VA_ARGS__;                                                      \
    return result;                                                    \
  })

/// Streams, events, graphs, and all that is queued on them.
void add_work(Table& table);
/// What a caller can learn of a capture, and attach to it.
void add_captures(Table& table);
/// Textures, arrays and tensor maps.
void add_descriptors(Table& table);

}  // namespace kerndock::test
