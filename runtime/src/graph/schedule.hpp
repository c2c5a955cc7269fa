#pragma once

// What a graph's calls touch, and so what waits for what, kept up to date as they change.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "command/effects.hpp"
#include "graph/dependencies.hpp"

namespace kerndock::graph {

class Schedule {
 public:
  /// If `in_order`, each call waits for the one before, whatever they touch.
  explicit Schedule(bool in_order = false) : in_order_(in_order) {}

  [[nodiscard]] bool is_in_order() const { return in_order_; }

  /// Calls are numbered from 0, as they are added.
  void add(const command::Effects& call);
  void change(std::size_t call, const command::Effects& effects);

  /// Plans them again only if a change may have altered them.
  const Dependencies& dependencies();
  /// It rises whenever `dependencies` returns others than the last time.
  [[nodiscard]] std::uint64_t version() const { return version_; }

  /// What a replay is ordered by: for each allocation, a range that holds all that the calls read
  /// of it, and one for all that they write.
  std::span<const memory::Touch> touches();

 private:
  struct Share {
    std::size_t count = 0;
    memory::ByteRange hull;  ///< Of all since the count was last 0.
  };

  void count_in(const Footprint& call);
  void count_out(const Footprint& call);

  bool in_order_;
  std::vector<Footprint> calls_;
  std::vector<Footprint> planned_;  ///< As they were for `dependencies_`.
  std::vector<std::size_t> changed_;
  Dependencies dependencies_;
  std::uint64_t version_ = 0;

  std::unordered_map<Allocation*, std::array<Share, 2>> shares_;  ///< By `Access`.
  std::vector<memory::Touch> touches_;
  bool has_touches_ = false;
};

}  // namespace kerndock::graph
