#include "backend/worker/answers.hpp"

#include <algorithm>
#include <bit>

namespace kerndock::backend::worker {
namespace {

void expect(bool holds, std::string_view what) {
  if (!holds) fail(Code::io, "it has {}", what);
}

bool are_within(std::span<const std::int64_t> numbers, std::int64_t least, std::int64_t most) {
  return std::ranges::all_of(numbers, [&](std::int64_t n) { return least <= n && n <= most; });
}

}  // namespace

news::Loaded read_loaded(std::string_view answer) {
  auto loaded = wire::unpack<news::Loaded>(answer);
  loaded.image.data = {};
  for (const image::Symbol& symbol : loaded.image.symbols) {
    expect(std::ranges::all_of(
               symbol.target_alignments,
               [](std::uint32_t bytes) { return bytes == 0 || std::has_single_bit(bytes); }),
           "an alignment that is no power of two");
  }
  return loaded;
}

news::Found read_found(std::string_view answer) {
  auto found = wire::unpack<news::Found>(answer);
  const schema::Limits& limits = found.limits;
  const image::LaunchRules& rules = limits.rules;
  constexpr std::int64_t largest = image::LaunchRules::largest_axis;
  const auto is_fair = [](const auto& axes) { return !axes || are_within(*axes, 1, largest); };
  expect(are_within(limits.block, 1, largest) && are_within(limits.grid, 1, UINT32_MAX) &&
             are_within(std::array{limits.threads, limits.device_threads, limits.cluster,
                                   rules.largest_cluster.value_or(1)},
                        0, INT32_MAX) &&
             are_within(std::array{limits.shared, limits.static_shared}, 0, UINT32_MAX) &&
             is_fair(rules.block) && is_fair(rules.largest_block) && is_fair(rules.cluster),
         "limits that no device has");
  expect(found.parameter_offsets.empty() ||
             found.parameter_offsets.size() == found.parameter_sizes.size(),
         "more or fewer offsets than parameters");
  return found;
}

}  // namespace kerndock::backend::worker
