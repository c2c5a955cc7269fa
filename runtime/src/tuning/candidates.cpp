#include "tuning/candidates.hpp"

#include <algorithm>
#include <optional>

#include "base/interruption.hpp"
#include "base/system.hpp"
#include "base/worker_pool.hpp"
#include "bind/limits.hpp"
#include "bind/sizes.hpp"

namespace kerndock::tuning {
namespace {

int axes_of(const bind::Call& call) {
  int axes = 1;
  for (int axis = 1; axis < 3; ++axis) {
    const schema::Slot grid = schema::slot::grid + axis;
    const bool is_covered = std::ranges::any_of(call.variant->clauses, [&](const auto& clause) {
      return clause.target == grid && clause.kind == schema::Clause::Kind::cover;
    });
    if (is_covered || call.values[schema::slot::block + axis] > 1) axes = axis + 1;
  }
  return axes;
}

/// The schema's own, and then those of whole warps along the axes that it has.
std::vector<Dim3> blocks_to_try(const bind::Call& call) {
  std::vector<Dim3> blocks(1);
  if (!call.kernel->searches_block(*call.variant)) return blocks;
  const int axes = axes_of(call);
  if (axes == 1) {
    blocks.insert(blocks.end(), {32, 64, 96, 128, 192, 256, 384, 512, 768, 1024});
    return blocks;
  }
  for (int z = 1; z <= (axes == 3 ? 16 : 1); z *= 2) {
    for (int y = 1; y <= 32; y *= 2) {
      for (int x = std::max(8, 32 / (y * z)); x * y * z <= 1024; x *= 2) {
        blocks.emplace_back(x, y, z);
      }
    }
  }
  return blocks;
}

/// Empty if the call doesn't fit the configuration.
std::optional<Search::Point> point_of(const Configuration& configuration,
                                      const manifest::Space& space, const bind::Call& call,
                                      const schema::Limits& limits) try {
  const schema::KernelSchema configured = space.schema_for(configuration);
  bind::Call fitted = call;
  std::vector<std::int64_t> room;
  const schema::Signature& signature = *configured.signature_with(space.variant().symbol);
  if (!bind::refit(fitted, signature, room)) return std::nullopt;
  const schema::Geometry::Axes block = bind::check_limits(fitted, limits).block;
  Search::Point point(block.begin(), block.end());
  for (const auto& [name, value] : configuration.constants) point.push_back(value);
  return point;
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace

Candidates find_candidates(const manifest::Space& space, std::vector<std::size_t> indices,
                           const bind::Call& call, const schema::Limits& limits,
                           std::uint64_t seed) {
  const std::vector<Dim3> blocks = blocks_to_try(call);
  Candidates found{.combinations = space.size() * blocks.size()};
  if (const std::size_t most = max_candidates / blocks.size(); indices.size() > most) {
    Random random(seed);
    for (std::size_t i = 1; i < most; ++i) {
      std::swap(indices[i], indices[i + random.next() % (indices.size() - i)]);
    }
    indices.resize(most);
    found.is_sample = true;
  }

  const auto configuration = [&](std::size_t i) {
    return Configuration{space.at(indices[i / blocks.size()]), blocks[i % blocks.size()]};
  };
  std::vector<std::optional<Search::Point>> points(indices.size() * blocks.size());
  WorkerPool(core_count()).run(points.size(), [&](std::size_t i) {
    check_interruption_if_due(std::chrono::steady_clock::now());
    points[i] = point_of(configuration(i), space, call, limits);
  });
  for (std::size_t i = 0; i < points.size(); ++i) {
    const std::size_t own = i - i % blocks.size();
    const std::optional<Search::Point>& point = points[i];
    if (!point || (i != own && point == points[own])) continue;
    found.list.push_back(configuration(i));
    found.points.push_back(*point);
  }
  return found;
}

}  // namespace kerndock::tuning
