#include "bind/limits.hpp"

namespace kerndock::bind {
namespace {

[[noreturn, gnu::cold]] void refuse_axis(const Call& call, Slot axis, std::int64_t least,
                                         std::int64_t most) {
  if (call.values[axis] < least) {
    call.refuse_launch("{}, but must be at least {}", call.explain(axis), least);
  }
  call.refuse_launch("{}, but the limit is {}", call.explain(axis), most);
}

/// Returns the product of the three axes.
std::int64_t check_axes(const Call& call, Slot first, std::int64_t least,
                        const std::array<std::int64_t, 3>& limits) {
  std::int64_t product = 1;
  for (Slot axis = 0; axis < 3; ++axis) {
    const std::int64_t value = call.values[first + axis];
    if (value < least || value > limits[axis]) refuse_axis(call, first + axis, least, limits[axis]);
    product *= value;
  }
  return product;
}

void check_block(const Call& call, const schema::Limits& limits) {
  const std::int64_t threads =
      check_axes(call, slot::block, call.has_no_blocks() ? 0 : 1, limits.block);
  if (threads <= limits.threads) return;
  const bool device_limit = threads > limits.device_threads;
  call.refuse_launch("a block of {} has {} threads, but the limit is {}{}",
                     schema::spell_axes(call.axes(slot::block)), threads,
                     device_limit ? limits.device_threads : limits.threads,
                     device_limit ? "" : " for this kernel's registers and launch bounds");
}

void check_shared(const Call& call, const schema::Limits& limits) {
  const std::int64_t shared = call.values[slot::shared];
  if (shared < 0) call.refuse_launch("shared = {}, but must be at least 0", shared);
  if (shared > limits.shared - limits.static_shared) {
    call.refuse_launch("shared = {} bytes, beside {} of static shared memory, but the limit is {}",
                       shared, limits.static_shared, limits.shared);
  }
}

void check_cluster(const Call& call, const schema::Limits& limits) {
  const auto cluster = call.axes(slot::cluster);
  if (limits.cluster == 1 && (cluster[0] > 1 || cluster[1] > 1 || cluster[2] > 1)) {
    call.refuse_launch("it needs clusters of {} blocks, but this device has no clusters",
                       schema::spell_axes(cluster));
  }
  const std::int64_t blocks =
      check_axes(call, slot::cluster, 1, {limits.cluster, limits.cluster, limits.cluster});
  if (blocks > limits.cluster) {
    call.refuse_launch("a cluster of {} has {} blocks, but the limit is {}",
                       schema::spell_axes(cluster), blocks, limits.cluster);
  }
  for (Slot axis = 0; axis < 3; ++axis) {
    if (call.values[slot::grid + axis] % cluster[axis] != 0) {
      call.refuse_launch("{}, which is not a multiple of {}", call.explain(slot::grid + axis),
                         call.explain(slot::cluster + axis));
    }
  }
}

schema::Geometry::Axes narrow(std::span<const std::int64_t, 3> axes) {
  return {static_cast<std::uint32_t>(axes[0]), static_cast<std::uint32_t>(axes[1]),
          static_cast<std::uint32_t>(axes[2])};
}

}  // namespace

schema::Geometry check_limits(const Call& call, const schema::Limits& limits) {
  check_block(call, limits);
  check_shared(call, limits);
  if (call.has_no_blocks()) return {};
  check_axes(call, slot::grid, 0, limits.grid);
  if (call.variant->declares_cluster) check_cluster(call, limits);
  return {narrow(call.axes(slot::grid)), narrow(call.axes(slot::block)),
          narrow(call.axes(slot::cluster)), static_cast<std::uint32_t>(call.values[slot::shared]),
          call.variant->cooperative};
}

}  // namespace kerndock::bind
