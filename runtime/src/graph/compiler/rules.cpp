#include "graph/compiler/rules.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <tuple>

#include "base/text.hpp"
#include "ptx/analysis/affine.hpp"

namespace kerndock::graph {
namespace {

using LaunchedBuffer = RecordedLaunch::Buffer;

/// Buffers that have the same are shared out among threads alike.
using Sharing = std::tuple<std::uintptr_t, std::uintptr_t, std::int64_t>;

Sharing sharing_of(const LaunchedBuffer& buffer) {
  return {buffer.range.start, buffer.range.end, buffer.run_bytes};
}

struct SharedMemory {
  const LaunchedBuffer* first = nullptr;
  bool is_written = false;
  bool has_slots = true;
};

/// In the order of their addresses.
std::map<Sharing, SharedMemory> memory_of(const Launches& launches) {
  std::map<Sharing, SharedMemory> all;
  for (std::size_t i = 0; i < launches.size(); ++i) {
    for (const LaunchedBuffer& buffer : launches[i].buffers) {
      if (buffer.range.empty()) continue;
      SharedMemory& memory =
          all.try_emplace(sharing_of(buffer), SharedMemory{&buffer}).first->second;
      memory.is_written = memory.is_written || buffer.is_written;
      memory.has_slots = memory.has_slots && buffer.slot;
    }
  }
  return all;
}

std::string why_not_joined(const Launches& launches) {
  for (std::size_t i = 0; i < launches.size(); ++i) {
    const schema::Geometry& geometry = launches[i].geometry;
    if (launches[i].is_barrier) return "it is a barrier";
    if (geometry.cooperative) return "it is cooperative";
    if (geometry.has_cluster()) return "it runs in clusters";
    if (geometry.block != launches[0].geometry.block) {
      return text("its block is {}, and its neighbour's is {}", schema::spell_axes(geometry.block),
                  schema::spell_axes(launches[0].geometry.block));
    }
  }
  return "";
}

std::string find_crossing(const Launches& launches) {
  // Of those so far, and of those that are written: the one that reaches furthest.
  const LaunchedBuffer* any = nullptr;
  const LaunchedBuffer* written = nullptr;
  for (const auto& [sharing, memory] : memory_of(launches)) {
    const LaunchedBuffer& buffer = *memory.first;
    const LaunchedBuffer* other = memory.is_written ? any : written;
    if (other != nullptr && other->range.overlaps(buffer.range)) {
      return text("{} and {} share memory that is written, but not thread for thread", other->name,
                  buffer.name);
    }
    if (any == nullptr || buffer.range.end > any->range.end) any = &buffer;
    if (memory.is_written) written = &buffer;
  }
  return "";
}

bool touches(const Operation& operation, memory::ByteRange range) {
  if (const auto* fill = std::get_if<backend::Memset>(&operation.work)) {
    const std::size_t bytes = (fill->rows - 1) * fill->pitch + fill->width * fill->unit;
    return memory::ByteRange::of(fill->target, bytes).overlaps(range);
  }
  return std::ranges::any_of(std::get<RecordedLaunch>(operation.work).shape.buffers,
                             [&](const auto& buffer) { return buffer.range.overlaps(range); });
}

/// Scratch is one call's own, so only that call's other operations could touch it.
bool is_private(const LaunchedBuffer& buffer, std::size_t node, const Launches& launches) {
  if (!buffer.is_scratch) return false;
  const auto others = operations_of(node, launches.operations);
  return std::ranges::none_of(others, [&](const Operation& other) {
    const std::size_t index = &other - launches.operations.data();
    return touches(other, buffer.range) && std::ranges::count(launches.members, index) == 0;
  });
}

bool may_be_held(const SharedMemory& memory) {
  const auto bytes = static_cast<std::uint64_t>(memory.first->run_bytes);
  return memory.has_slots && std::has_single_bit(bytes) && bytes <= ptx::RunLayout::widest_run &&
         memory.first->range.start % bytes == 0;
}

}  // namespace

schema::Geometry Launches::geometry() const {
  schema::Geometry joint = (*this)[0].geometry;
  for (std::size_t i = 1; i < size(); ++i) {
    joint.shared = std::max(joint.shared, (*this)[i].geometry.shared);
  }
  return joint;
}

std::string why_not_fused(const Launches& launches) {
  for (std::size_t i = 0; i < launches.size(); ++i) {
    const RecordedLaunch::Shape& launch = launches[i];
    if (!launch.is_promised) return "its schema doesn't say pointwise";
    if (launch.run == 0) return "its pointwise promises nothing of this launch";
    if (launch.geometry.grid != launches[0].geometry.grid) {
      return text("its grid is {}, and its neighbour's is {}", launch.geometry.grid[0],
                  launches[0].geometry.grid[0]);
    }
  }
  std::string reason = why_not_joined(launches);
  return reason.empty() ? find_crossing(launches) : reason;
}

std::string why_not_merged(const Launches& launches) {
  for (std::size_t i = 0; i < launches.size(); ++i) {
    const std::int64_t blocks = launches[i].geometry.blocks();
    if (blocks != 1) return text("it has {} blocks", blocks);
  }
  return why_not_joined(launches);
}

std::string why_not_launched(const backend::Function& rewritten, const schema::Geometry& geometry) {
  const schema::Limits& limits = rewritten.limits;
  if (geometry.threads_per_block() > limits.threads) {
    return "rewritten, it has too many registers for its block";
  }
  const bool has_room = limits.static_shared + geometry.shared <= limits.shared;
  return has_room ? "" : "rewritten, it has too much shared memory";
}

ptx::RunLayout run_layout_of(const Launches& launches) {
  using Kind = ptx::RunLayout::Parameter::Kind;
  const std::map<Sharing, SharedMemory> memory = memory_of(launches);
  std::map<Sharing, std::size_t> ranges;  // Numbered as they are met, wherever they lie.
  ptx::RunLayout layout;
  for (std::size_t i = 0; i < launches.size(); ++i) {
    const RecordedLaunch::Shape& launch = launches[i];
    ptx::RunLayout::Call& call = layout.calls.emplace_back(ptx::RunLayout::Call{launch.run});
    call.parameters.resize(launch.callable->function->parameter_sizes.size());
    for (const std::size_t slot : launch.count_slots) call.parameters[slot] = {Kind::count};
    for (const LaunchedBuffer& buffer : launch.buffers) {
      if (!buffer.slot) continue;
      call.parameters[*buffer.slot] = {Kind::pointer};
      if (buffer.range.empty() || !may_be_held(memory.at(sharing_of(buffer)))) continue;
      const auto [range, is_new] = ranges.try_emplace(sharing_of(buffer), ranges.size());
      call.parameters[*buffer.slot] = {Kind::range, range->second};
      if (!is_new) continue;
      const std::size_t node = launches.operations[launches.members[i]].node;
      layout.ranges.push_back(
          {static_cast<std::uint32_t>(buffer.run_bytes), is_private(buffer, node, launches)});
    }
  }
  return layout;
}

ptx::FusedControls controls_for(const Launches& launches) {
  const std::int64_t threads =
      launches[0].geometry.blocks() * launches[0].geometry.threads_per_block();
  std::int64_t whole = threads;
  std::int64_t busy = 0;
  for (std::size_t i = 0; i < launches.size(); ++i) {
    const RecordedLaunch::Shape& launch = launches[i];
    if (threads > ptx::WholeRun::most_elements / launch.run) return {};
    whole = std::min(whole, launch.count / launch.run);
    busy = std::max(busy, schema::ceil_div(launch.count, launch.run));
  }
  if (busy > threads) return {};  // Some thread has several runs.
  return {static_cast<std::uint32_t>(whole), static_cast<std::uint32_t>(busy)};
}

}  // namespace kerndock::graph
