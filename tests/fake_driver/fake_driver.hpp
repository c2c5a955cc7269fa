#pragma once

// A fake of libcuda.so.1, for tests alone. It runs no kernel: it notes what it is asked, keeps
// count of handles, and fails where it is told to. It shows nothing about the real driver.

#include <cuda.h>

#include <array>
#include <cstddef>
#include <map>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace kerndock::test {

struct FakeDriver {
  struct Launch {
    std::array<unsigned, 3> grid;
    std::array<unsigned, 3> block;
    unsigned shared;
    std::vector<std::string> parameters;
  };

  /// Something that was queued.
  struct Work {
    std::vector<std::string> parameters{};  ///< A launch's. What it touches isn't known.
    std::span<const char> read{};
    std::span<const char> written{};
    std::set<std::size_t> after{};  ///< The work that is sure to be done before it starts.
  };

  // What it pretends.
  int gpus = 1;
  int arch = 90;
  int static_shared = 0;
  /// The offset and size of each parameter of every kernel. These are saxpy's.
  std::vector<std::pair<std::size_t, std::size_t>> parameters{
      {0, 4}, {8, 8}, {16, 8}, {24, 8}, {32, 8}};
  /// By function: what it returns, in place of doing its work.
  std::map<std::string, CUresult> failures;
  /// By the first four bytes of an image: what asking it for a kernel returns.
  std::map<std::string, CUresult> rejected_images;
  /// If not negative, this many calls work, the next fails, and later ones work again.
  int calls_until_failure = -1;
  /// What every call that needs the context returns, as after a trap or at exit.
  CUresult sticky = CUDA_SUCCESS;

  // What it saw.
  std::vector<std::string> calls;
  std::string failed_call;  ///< The one that `calls_until_failure` picked.
  std::vector<Launch> launches;
  std::vector<Work> work;
  std::vector<std::string> images;  ///< The first four bytes of each.
  /// Streams, events, pools, libraries and allocations that have not been destroyed.
  std::set<const void*> live;
  int retained = 0;
  int pushed = 0;
  /// Calls that needed a current context and had none, or were given a dead handle.
  std::vector<std::string> misuses;

  // Its own state, by handle.
  std::map<const void*, std::vector<char>> memory;  ///< Never freed, so no address is used twice.
  std::map<const void*, std::set<std::size_t>> behind;
  std::map<const void*, std::vector<Work>> graphs;
};

__attribute__((visibility("default"))) FakeDriver& fake_driver();

}  // namespace kerndock::test
