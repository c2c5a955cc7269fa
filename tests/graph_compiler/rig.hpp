#pragma once

// What the graph compiler's tests run on: a GPU, or the fake driver with the CPU behind it.

#include <cstring>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "kerndock/kerndock.hpp"
#include "support/checks.hpp"
#include "support/sandbox.hpp"

namespace kerndock::test {

// Each program has its own of these two.
extern const bool is_real_gpu;
void set_up_driver();

using Calls = std::function<void(Stream&)>;
using Bits = std::vector<unsigned>;

/// While it lives, the driver's assembler is given each text without the lines that have `words`,
/// if the line before has `after`.
class Mutation {
 public:
  explicit Mutation(std::string words, std::string after = "");
  Mutation(const Mutation&) = delete;
  Mutation& operator=(const Mutation&) = delete;
  ~Mutation();
};

/// A runtime with the plugin `chains`, a cache of its own and a log that is kept.
struct Rig : Sandbox {
  static constexpr std::size_t buffer_size = 4096;

  [[nodiscard]] Config config();
  /// Gives the buffers seeded values from -1 to 1.
  void reset(unsigned seed = 1);
  /// Of all the buffers.
  [[nodiscard]] Bits bits();
  /// Part of one of four buffers.
  [[nodiscard]] Buffer<float> part(std::size_t buffer, std::size_t count,
                                   std::size_t offset = 0) const {
    return memory.slice(buffer * buffer_size + offset, count);
  }

  [[nodiscard]] Graph optimized(const Calls& calls);
  /// Checks that a replay gives the bits that those calls do.
  void check_same(const Graph& graph, const Calls& calls);
  /// Both, and then that it has so many launches. Returns its explanation.
  std::string check_optimized(std::size_t launches, const Calls& calls);

  /// Replays it until it is explained with those words. It gives up after a long time.
  void replay_until(const Graph& graph, const std::string& words);

  /// How many lines of the log have those words.
  [[nodiscard]] std::size_t logged(std::string_view words);
  [[nodiscard]] std::size_t compilations() { return logged("code for a graph"); }

 private:
  std::mutex mutex_;
  std::vector<std::string> log_;

 public:
  Runtime runtime{config()};
  Stream stream = runtime.stream();
  Buffer<float> memory = stream.allocate<float>(4 * buffer_size);
};

}  // namespace kerndock::test
