#pragma once

// The scratch memory that a stream keeps between its calls.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "memory/allocation.hpp"
#include "memory/timeline.hpp"

namespace kerndock::memory {

/// A stack, since a host function that has scratch may call a kernel that has some too. A stream
/// does one call at a time, so each level's block serves every call. The pool may take the blocks
/// back, from any thread, between calls.
class ScratchStack {
 public:
  /// A call that needs more takes so long that allocating for it costs nothing.
  static constexpr std::size_t most_kept = std::size_t{64} << 20;

  /// Holds a level, for the timeline's current step.
  class Frame {
   public:
    /// With no `bytes`, it holds nothing.
    Frame(ScratchStack& stack, std::size_t bytes);
    Frame(const Frame&) = delete;
    Frame& operator=(const Frame&) = delete;
    ~Frame();

    [[nodiscard]] std::byte* data() const { return data_; }

   private:
    ScratchStack& stack_;
    std::size_t bytes_;
    std::byte* data_ = nullptr;
    Pool::Block not_kept_;
  };

  explicit ScratchStack(Timeline& timeline) : timeline_(timeline) {}
  ScratchStack(const ScratchStack&) = delete;
  ScratchStack& operator=(const ScratchStack&) = delete;
  ~ScratchStack();

 private:
  void* kept_block(std::size_t bytes);
  void* captured_block(std::size_t bytes);
  void give_back();
  void enter();
  void leave();

  Timeline& timeline_;
  std::atomic<bool> is_taken_{false};  ///< By the stream, or by the pool.
  std::size_t depth_ = 0;
  std::size_t bytes_in_use_ = 0;
  std::vector<std::unique_ptr<Allocation>> kept_;  ///< By level.
  bool is_known_to_pool_ = false;

  /// Another library's graph may run at any time and on any stream, so it owns its scratch.
  std::uint64_t capture_ = 0;
  std::vector<std::weak_ptr<Allocation>> captured_;  ///< By level.
};

}  // namespace kerndock::memory
