#pragma once

// Ordering a kernel's blocks and threads on the CPU, and watching what they do.

#include <array>
#include <optional>
#include <set>
#include <string>

#include "backend/cpu/watcher.hpp"
#include "base/random.hpp"
#include "tools/check/guarded.hpp"
#include "tools/check/promise.hpp"
#include "tools/check/races.hpp"

namespace kerndock::tools::check {

enum class Order { forward, reverse, shuffled };

/// Runs a kernel's blocks and threads on the CPU in one order, and keeps track of which is running.
/// It poisons shared memory, and guards what is dynamic.
class Conductor final : public backend::Watcher {
 public:
  Conductor(Order order, std::byte poison, std::uint64_t seed)
      : order_(order), poison_(poison), random_(seed) {}

  Races races;
  Promise promise;
  std::optional<Fault> breach;  ///< The first, of that.
  /// What the kernel said that it was about to fail for, and at which address.
  Fault::Kind failure = Fault::Kind::error;
  const void* failed_at = nullptr;
  /// The first by zero, which is to blame for whatever follows it.
  std::optional<Fault> division;

  /// `block (0, 0, 0), thread (5, 0, 0)`.
  [[nodiscard]] std::string who() const { return spell(running_); }
  /// `, at k.cu:12` for the latest access to memory, or empty.
  [[nodiscard]] std::string where() const;
  [[nodiscard]] const std::optional<Guarded>& dynamic_shared() const { return dynamic_; }
  [[nodiscard]] std::optional<Fault> find_race() const;

  void* begin_launch(const kerndock_cpu_launch& launch) override;
  std::size_t choose(std::size_t count) override;
  void begin_block(std::uint64_t block) override;
  void thread_runs(std::uint32_t thread) override { running_.number = thread; }
  void thread_stops() override { races.thread_stops(running_); }
  void block_met() override { races.block_met(); }
  void lanes_met(std::uint32_t warp) override { races.lanes_met(warp); }
  [[nodiscard]] bool traces() const override { return !promise.empty(); }
  void note(std::uint32_t kind, std::span<std::byte> memory) override;

 private:
  [[nodiscard]] std::string spell(Races::Thread thread) const;
  void add_shared(std::span<std::byte> memory);
  void note_access(std::span<const std::byte> memory);

  Order order_;
  std::byte poison_;
  Random random_;
  std::array<std::uint32_t, 3> grid_{1, 1, 1};
  std::array<std::uint32_t, 3> block_{1, 1, 1};
  Races::Thread running_;
  std::optional<Guarded> dynamic_;
  std::set<const std::byte*> shared_seen_;  ///< In this block.
};

}  // namespace kerndock::tools::check
