// Stands in for the toolkit's header, on the CPU.
#pragma once

#include "kerndock/cpu/groups.hpp"

namespace cooperative_groups {

class thread_block {
 public:
  static void sync() { __syncthreads(); }
  static unsigned thread_rank() { return kerndock_cpu::thread_in_block(); }
  static unsigned num_threads() { return kerndock_cpu::threads_in_block(); }
  static unsigned size() { return num_threads(); }
  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 dim_threads() { return blockDim; }
  static dim3 group_dim() { return blockDim; }
};

class grid_group {
 public:
  /// Only as many blocks run at once as there are cores.
  static void sync() { kerndock_cpu::needs_a_gpu("a barrier across the grid"); }
  static bool is_valid() { return false; }
  static unsigned long long block_rank() { return kerndock_cpu::block_in_grid(); }
  static unsigned long long thread_rank() {
    return block_rank() * thread_block::size() + thread_block::thread_rank();
  }
  static unsigned long long num_blocks() { return 1ULL * gridDim.x * gridDim.y * gridDim.z; }
  static unsigned long long num_threads() { return num_blocks() * thread_block::size(); }
  static unsigned long long size() { return num_threads(); }
  static dim3 block_index() { return blockIdx; }
  static dim3 dim_blocks() { return gridDim; }
  static dim3 group_dim() { return gridDim; }
};

class coalesced_group : public kerndock_cpu::LaneGroup {
 public:
  explicit coalesced_group(const LaneGroup& lanes) : LaneGroup(lanes) {}
};

template <unsigned Size, class Parent = void>
class thread_block_tile;

template <unsigned Size>
class thread_block_tile<Size, void> : public kerndock_cpu::LaneGroup {
  static_assert(Size <= warpSize, "a tile of more than 32 threads is not supported on the CPU");

 public:
  explicit thread_block_tile(const LaneGroup& lanes) : LaneGroup(lanes) {}

  static constexpr unsigned num_threads() { return Size; }
  static constexpr unsigned size() { return Size; }
};

template <unsigned Size, class Parent>
class thread_block_tile : public thread_block_tile<Size, void> {
 public:
  using thread_block_tile<Size, void>::thread_block_tile;
};

/// A block, or lanes of a warp.
class thread_group {
 public:
  thread_group(const thread_block& /*block*/) : lanes_(0) {}
  thread_group(const kerndock_cpu::LaneGroup& lanes) : lanes_(lanes) {}

  void sync() const { is_block() ? thread_block::sync() : lanes_.sync(); }
  [[nodiscard]] unsigned long long thread_rank() const {
    return is_block() ? thread_block::thread_rank() : lanes_.thread_rank();
  }
  [[nodiscard]] unsigned long long num_threads() const {
    return is_block() ? thread_block::size() : lanes_.size();
  }
  [[nodiscard]] unsigned long long size() const { return num_threads(); }

  [[nodiscard]] kerndock_cpu::LaneGroup cut(unsigned width) const {
    return is_block() ? kerndock_cpu::tile_of_block(width) : lanes_.cut(width);
  }

 private:
  [[nodiscard]] bool is_block() const { return lanes_.mask() == 0; }

  kerndock_cpu::LaneGroup lanes_;
};

inline grid_group this_grid() { return {}; }
inline thread_block this_thread_block() { return {}; }
inline thread_block_tile<1> this_thread() {
  return thread_block_tile<1>(kerndock_cpu::tile_of_block(1));
}
inline coalesced_group coalesced_threads(unsigned line = __builtin_LINE()) {
  return coalesced_group(kerndock_cpu::LaneGroup(__activemask(line)));
}

template <unsigned Size, class Parent>
thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
  return thread_block_tile<Size, Parent>(thread_group(parent).cut(Size));
}
inline thread_group tiled_partition(const thread_group& parent, unsigned size) {
  return parent.cut(size);
}
inline coalesced_group tiled_partition(const coalesced_group& parent, unsigned size) {
  return coalesced_group(parent.cut(size));
}

template <class Label>
coalesced_group labeled_partition(const kerndock_cpu::LaneGroup& parent, Label label) {
  const unsigned mask = __match_any_sync(parent.mask(), label);
  const bool leads = kerndock_cpu::LaneGroup(mask).thread_rank() == 0;
  const unsigned leaders = __ballot_sync(parent.mask(), leads ? 1 : 0);
  const unsigned part = __builtin_popcount(leaders & ((mask & -mask) - 1));
  return coalesced_group(kerndock_cpu::LaneGroup(mask, part, __builtin_popcount(leaders)));
}
inline coalesced_group binary_partition(const kerndock_cpu::LaneGroup& parent, bool predicate) {
  const unsigned chosen = __ballot_sync(parent.mask(), predicate ? 1 : 0);
  const unsigned mask = predicate ? chosen : parent.mask() & ~chosen;
  return coalesced_group(kerndock_cpu::LaneGroup(mask, predicate ? 1 : 0, 2));
}

template <class Group>
void sync(const Group& group) {
  group.sync();
}
template <class Group>
auto thread_rank(const Group& group) {
  return group.thread_rank();
}
template <class Group>
auto group_size(const Group& group) {
  return group.size();
}

}  // namespace cooperative_groups
