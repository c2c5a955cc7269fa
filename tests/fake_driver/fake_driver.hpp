#pragma once

// A fake of libcuda.so.1, for tests alone. It runs no kernel itself: it notes what it is asked,
// keeps count of handles, and fails where it is told to. It shows nothing about the real driver.
//
// Any thread may call the driver's functions, and those below. ThreadSanitizer sees no order
// between such calls, so they hide no race. Touch `FakeDriver` only while no other thread calls.

#include <cuda.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "fake_driver/work_set.hpp"

#define FAKE_API __attribute__((visibility("default")))

namespace kerndock::test {

struct FakeDriver {
  /// Something that was queued: a launch, a copy, a fill or a free.
  struct Work {
    // A launch's. What it touches isn't known.
    std::string kernel{};  ///< The entry's name.
    std::array<unsigned, 3> grid{};
    std::array<unsigned, 3> block{};
    unsigned shared = 0;
    std::vector<std::string> parameters{};
    const char* image = nullptr;  ///< Its library's, while that is loaded.
    bool starts_early = false;    ///< It has a programmatic edge.

    std::span<const char> read{};
    std::span<const char> written{};  ///< From the first byte to the last, gaps included.

    // A fill's.
    std::string pattern{};  ///< The bytes that it repeats.
    std::size_t width = 0;  ///< Of a row, in bytes.
    std::size_t pitch = 0;  ///< From one row to the next. With one row, its width.

    /// The work that is sure to be done before it starts. That includes all that was `finished`.
    WorkSet after{};

    /// Whether the two do the same, whatever they come after.
    [[nodiscard]] FAKE_API bool does_the_same_as(const Work& other) const;
  };
  using Launch = Work;
  using Places = std::vector<std::pair<std::size_t, std::size_t>>;

  // What it pretends.
  int gpus = 1;
  int arch = 90;
  int static_shared = 0;
  /// Without them, as on a virtual GPU, each of their functions says that it is not supported.
  bool has_pools = true;
  /// What these read as, in place of an H100's.
  std::map<CUdevice_attribute, int> attributes;
  /// The GPUs that are in exclusive-process mode, and that another process has.
  std::set<int> taken;
  /// How many more bytes `cuMemAlloc` can give.
  std::size_t room = 1 << 30;
  /// The offset and size of each parameter of every kernel. These are saxpy's.
  Places parameters{{0, 4}, {8, 8}, {16, 8}, {24, 8}, {32, 8}};
  /// If set, it gives each kernel's in place of those.
  std::function<Places(const char* image, const std::string& kernel)> parameters_of;
  /// If set, it does each launch; and a graph's nodes are done as late as their edges allow.
  std::function<void(const Work&)> run;
  /// If set, it is shown all PTX that is linked. What comes of linking is that same text.
  std::function<void(const std::string&)> assemble;
  std::map<std::string, int> local_bytes;  ///< By kernel.
  /// By function: what it returns, in place of doing its work.
  std::map<std::string, CUresult> failures;
  /// By the first four bytes of an image: what asking it for a kernel returns.
  std::map<std::string, CUresult> rejected_images;
  /// If not negative, this many calls work, the next fails, and later ones work again.
  int calls_until_failure = -1;
  /// What every call that needs the context returns, as after a trap or at exit.
  CUresult sticky = CUDA_SUCCESS;
  /// Whether a query finds work that isn't `finished` not ready. If not, the query finishes it.
  bool is_slow = false;

  // What it saw.
  std::vector<std::string> calls;
  std::string failed_call;       ///< The one that `calls_until_failure` picked.
  std::vector<Launch> launches;  ///< By `cuLaunchKernelEx`, captured or not.
  /// A graph's nodes are added each time that it is launched. Clear it to start counting afresh.
  std::vector<Work> work;
  /// What the host has blocked for: by synchronizing, or by a copy to pageable memory.
  WorkSet waited_for;
  /// That, and what a query or `finish_work` has finished.
  WorkSet finished;
  std::vector<std::string> images;  ///< The first four bytes of each.
  /// Streams, events, pools, libraries, graphs, user objects, textures, arrays and allocations that
  /// are not yet destroyed.
  std::set<const void*> live;
  std::map<const void*, std::size_t> plain_allocations;  ///< From `cuMemAlloc`, with their sizes.
  std::map<CUtexObject, CUDA_RESOURCE_DESC> textures;    ///< Those that are live.
  int retained = 0;
  int pushed = 0;  ///< Over all threads.
  /// Calls that needed a current context and had none, were given a dead handle, harmed a capture,
  /// or were made by a user object's destructor.
  std::vector<std::string> misuses;

  // Its own state, mostly by handle.
  struct Thread {
    std::vector<CUcontext> contexts;
    CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    bool is_in_destructor = false;
  };
  struct Stream {
    CUcontext context = nullptr;  ///< Null for a default stream, which is of whichever is current.
    std::uint64_t id = 0;
  };
  struct Node {
    Work work;
    std::vector<std::size_t> dependencies;
  };
  struct Graph {
    std::vector<Node> nodes;
    std::vector<CUuserObject> references;
  };
  struct Capture {
    CUgraph graph = nullptr;
    std::uint64_t id = 0;
    bool is_spoilt = false;
  };
  struct UserObject {
    CUhostFn destructor = nullptr;
    void* data = nullptr;
    unsigned references = 0;
  };
  std::map<std::thread::id, Thread> threads;
  std::map<const void*, std::vector<char>> memory;  ///< Never freed, so no address is used twice.
  std::map<const void*, Stream> streams;
  std::map<const void*, WorkSet> behind;         ///< Of streams, events and executable graphs.
  std::map<const void*, const char*> libraries;  ///< Their images.
  std::map<const void*, std::string> links;
  std::map<const void*, Graph> graphs;
  std::map<const void*, Capture> captures;
  std::map<const void*, UserObject> user_objects;
  std::set<std::pair<CUlibrary, std::string>> kernels;  ///< A handle is an entry's address.
};

FAKE_API FakeDriver& fake_driver();

/// Has the GPU finish all the work so far, without the host's waiting for it.
FAKE_API void finish_work();

// The rest is what another library does. None of it is noted in `calls`, and none of it fails.

/// Makes a GPU's context the calling thread's current one, or none if `gpu` is negative.
FAKE_API void set_current_gpu(int gpu);

/// Makes a stream, which is destroyed with the last copy of the pointer.
FAKE_API std::shared_ptr<void> make_their_stream(int gpu = 0);

/// Destroys a stream and makes another that has the same handle, as the real driver may.
FAKE_API void reuse_handle(void* stream);

/// Starts a capture in the global mode. The stream's work goes to a graph until `end_capture`.
FAKE_API void begin_capture(void* stream);

struct Captured {
  std::vector<FakeDriver::Work> work;
  bool is_spoilt = false;  ///< `misuses` says by what.
  /// Its last copy runs the destructors of the user objects that only the graph refers to.
  std::shared_ptr<void> graph;
};

FAKE_API Captured end_capture(void* stream);

}  // namespace kerndock::test
