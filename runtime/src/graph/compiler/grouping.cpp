#include "graph/compiler/grouping.hpp"

#include <algorithm>
#include <set>

#include "base/interruption.hpp"
#include "graph/compiler/neighbours.hpp"
#include "graph/compiler/rules.hpp"
#include "ptx/rewrite/overlap.hpp"

namespace kerndock::graph {
namespace {

using Kinship = Neighbours::Kinship;

// docs/graph-compiler.md states these.

/// In one launch. More would save little, and take long to assemble.
constexpr std::size_t most_calls = 128;
constexpr std::int64_t most_static_shared = 48 << 10;
/// Calls that ran side by side are joined only if they take less time than a launch does.
constexpr std::size_t most_brief_calls = 4;
constexpr std::size_t most_brief_instructions = 200;
/// A launch that touches more takes so long that starting it early gains nothing to speak of.
constexpr std::uint64_t most_overlapped_bytes = 64 << 20;
/// How many stores each thread may make, if the loads after them must now wait for each.
constexpr std::uint64_t most_stores_if_joined = 8;
constexpr std::uint64_t most_stores_if_overlapped = 2;

std::string first_of(std::initializer_list<std::string> reasons) {
  const auto* found = std::ranges::find_if_not(reasons, &std::string::empty);
  return found != reasons.end() ? *found : "";
}

std::string why_loads_would_stall(const RecordedLaunch::Shape& launch, const ptx::Traits& traits,
                                  std::uint64_t most_stores) {
  const std::uint64_t threads = launch.geometry.blocks() * launch.geometry.threads_per_block();
  const auto is_long = [&](const RecordedLaunch::Buffer& buffer) {
    const std::uint64_t stores = (buffer.range.end - buffer.range.start) / traits.widest_store;
    return buffer.is_written && stores / threads > most_stores;
  };
  return traits.has_loads_to_hoist && std::ranges::any_of(launch.buffers, is_long)
             ? "it gains more by its non-coherent loads, which it would lose"
             : "";
}

class Grouper {
 public:
  Grouper(Plan& plan, const Dependencies& dependencies, std::span<const Remarks> vetoes,
          KernelCodes& codes, const backend::Device& device)
      : plan_(plan),
        vetoes_(vetoes),
        codes_(codes),
        device_(device),
        neighbours_(dependencies),
        delays_(dependencies.size()) {
    plan.remarks.assign(dependencies.size(), {});
    for (std::size_t i = 0; i < dependencies.size(); ++i) groups_.push_back({{Stage{{i}}}});
  }

  void run() && {
    join(&Remarks::fuse, &Grouper::why_never_fused, why_not_fused, [](Group& into, Group& later) {
      std::vector<std::size_t>& members = into.stages.front().members;
      members.insert(members.end(), later.stages[0].members.begin(), later.stages[0].members.end());
    });
    join(&Remarks::merge, &Grouper::why_never_merged, why_not_merged,
         [](Group& into, Group& later) {
           into.stages.insert(into.stages.end(), later.stages.begin(), later.stages.end());
         });
    plan_.groups.clear();
    plan_.dependencies.clear();
    std::vector<std::size_t> numbers(groups_.size());
    for (std::size_t first = 0; first < groups_.size(); ++first) {
      if (neighbours_.was_taken_in(first)) continue;
      const std::string reason = why_not_overlapped(first);
      for (const std::size_t member : groups_[first].members()) {
        plan_.remarks[member].overlap = reason;
      }
      groups_[first].overlaps = reason.empty();
      numbers[first] = plan_.groups.size();
      plan_.groups.push_back(groups_[first]);
      std::vector<std::size_t>& awaited = plan_.dependencies.emplace_back();
      for (const std::size_t earlier : neighbours_.before(first)) {
        awaited.push_back(numbers[earlier]);
      }
    }
  }

 private:
  using Rule = std::string (&)(const Launches&);

  [[nodiscard]] const RecordedLaunch::Shape& shape_of(std::size_t launch) const {
    return std::get<RecordedLaunch>(plan_.operations[launch].work).shape;
  }
  [[nodiscard]] const KernelCode& code_of(std::size_t launch) const {
    return codes_.of(*shape_of(launch).callable);
  }

  template <class TakeIn>
  void join(std::string Remarks::*pass, std::string (Grouper::*why_never)(std::size_t) const,
            Rule rule, const TakeIn& take_in) {
    std::vector<bool> is_fit(groups_.size());
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      if (plan_.operations[i].launch() == nullptr) continue;
      std::string reason = first_of({vetoes_[i].*pass, rule({plan_.operations, {&i, 1}})});
      if (reason.empty()) reason = (this->*why_never)(i);
      is_fit[i] = reason.empty();
      plan_.remarks[i].*pass =
          is_fit[i] ? "it has no neighbour that could be joined to it" : reason;
    }
    neighbours_.join([&](std::size_t earlier, std::size_t later, Kinship kinship) {
      if (!is_fit[earlier] || !is_fit[later]) return false;
      check_interruption_if_due(std::chrono::steady_clock::now());
      std::vector<std::size_t> members = groups_[earlier].members();
      const std::size_t last = members.back();
      std::ranges::copy(groups_[later].members(), std::back_inserter(members));
      if (!std::ranges::all_of(members, [&](std::size_t member) { return is_fit[member]; })) {
        return false;
      }
      const Launches both{plan_.operations, members};
      const std::string reason =
          first_of({rule(both), why_too_large(both), why_too_slow(earlier, later, kinship)});
      if (!reason.empty()) {
        plan_.remarks[later].*pass = reason;
        plan_.remarks[last].*pass = text("it can't be joined to {}, for which: {}",
                                         shape_of(later).callable->function->name, reason);
        return false;
      }
      delays_[earlier] +=
          kinship == Kinship::link ? delays_[later] : groups_[later].members().size();
      take_in(groups_[earlier], groups_[later]);
      return true;
    });
  }

  [[nodiscard]] std::string why_never_fused(std::size_t launch) const {
    const KernelCode& code = code_of(launch);
    return first_of({code.obstacle, code.traits.fuse_obstacle,
                     why_loads_would_stall(shape_of(launch), code.traits, most_stores_if_joined)});
  }

  [[nodiscard]] std::string why_never_merged(std::size_t launch) const {
    const KernelCode& code = code_of(launch);
    const schema::Geometry& geometry = shape_of(launch).geometry;
    const bool splits_warps =
        geometry.block[0] % 32 != 0 && geometry.block[0] != geometry.threads_per_block();
    return first_of(
        {code.obstacle, code.traits.merge_obstacle,
         code.traits.uses_warps && splits_warps ? "its warps span its block's rows" : "",
         why_loads_would_stall(shape_of(launch), code.traits, most_stores_if_joined)});
  }

  /// It allows for the most padding that there could be.
  [[nodiscard]] std::string why_too_large(const Launches& launches) const {
    if (launches.size() > most_calls) return text("a launch takes in at most {} calls", most_calls);
    std::size_t instructions = 0;
    std::size_t parameter_bytes = 0;
    std::int64_t shared = 0;
    std::set<const registry::Callable*> kernels;
    for (const std::size_t member : launches.members) {
      const KernelCode& code = code_of(member);
      instructions += code.traits.instructions;
      parameter_bytes += sizeof(ptx::FusedControls);
      for (const ptx::Variable& parameter : code.excerpt.kernel().parameters) {
        parameter_bytes += parameter.size() + parameter.alignment() - 1;
      }
      const registry::Callable* kernel = shape_of(member).callable;
      if (!kernels.insert(kernel).second) continue;
      shared += kernel->function->limits.static_shared +
                static_cast<std::int64_t>(code.traits.shared_padding);
    }
    if (instructions > ptx::max_joined_instructions) {
      return text("together they would have over {} instructions", ptx::max_joined_instructions);
    }
    if (parameter_bytes > ptx::max_parameter_bytes) {
      return text("together they would have over {} bytes of parameters", ptx::max_parameter_bytes);
    }
    if (shared > most_static_shared ||
        shared + launches.geometry().shared > device_.limits().shared) {
      return "together they would have too much shared memory";
    }
    return "";
  }

  [[nodiscard]] std::string why_too_slow(std::size_t earlier, std::size_t later,
                                         Kinship kinship) const {
    if (kinship == Kinship::link) return "";
    // These are the calls that others would now have to wait for.
    std::vector<std::size_t> awaited = groups_[later].members();
    if (kinship == Kinship::sibling) {
      std::ranges::copy(groups_[earlier].members(), std::back_inserter(awaited));
    }
    const auto is_brief = [&](std::size_t launch) {
      const ptx::Traits& traits = code_of(launch).traits;
      return traits.is_straight && traits.instructions <= most_brief_instructions &&
             shape_of(launch).geometry.blocks() <= device_.info().sms;
    };
    const std::size_t count = awaited.size() + (kinship == Kinship::branch ? delays_[earlier] : 0);
    return count <= most_brief_calls && std::ranges::all_of(awaited, is_brief)
               ? ""
               : "that would hold up work that runs beside it";
  }

  [[nodiscard]] std::string why_not_overlapped(std::size_t first) const {
    if (plan_.operations[first].launch() == nullptr) return "it is no launch";
    if (device_.info().arch < ptx::least_arch_to_overlap) {
      return text("that takes sm_{} or later", ptx::least_arch_to_overlap);
    }
    if (neighbours_.before(first).empty()) return "it follows nothing";
    for (const std::size_t earlier : neighbours_.before(first)) {
      // A kernel that launches others has no PTX, and those may outlast it.
      const RecordedLaunch* launch = plan_.operations[earlier].launch();
      if (launch == nullptr || launch->shape.geometry.cooperative ||
          launch->shape.callable->ptx == nullptr) {
        return "it follows work that is not an ordinary launch with PTX";
      }
    }
    const std::vector<std::size_t> members = groups_[first].members();
    if (members.size() == 1 && shape_of(first).geometry.cooperative) return "it is cooperative";
    std::set<std::pair<std::uintptr_t, std::uintptr_t>> ranges;
    std::uint64_t bytes = 0;
    for (const std::size_t member : members) {
      for (const RecordedLaunch::Buffer& buffer : shape_of(member).buffers) {
        const auto [start, end] = buffer.range;
        if (ranges.emplace(start, end).second) bytes += end - start;
      }
    }
    if (bytes > most_overlapped_bytes) return "it touches too much memory to gain by that";
    if (members.size() > 1) return "";
    const KernelCode& code = code_of(first);
    return first_of(
        {vetoes_[first].overlap, code.obstacle,
         why_loads_would_stall(shape_of(first), code.traits, most_stores_if_overlapped)});
  }

  Plan& plan_;
  std::span<const Remarks> vetoes_;
  KernelCodes& codes_;
  const backend::Device& device_;
  Neighbours neighbours_;
  // By their first operations.
  std::vector<Group> groups_;
  std::vector<std::size_t> delays_;  ///< How many of its calls others wait for needlessly.
};

}  // namespace

void choose_groups(Plan& plan, const Dependencies& dependencies, std::span<const Remarks> vetoes,
                   KernelCodes& codes, const backend::Device& device) {
  Grouper(plan, dependencies, vetoes, codes, device).run();
}

}  // namespace kerndock::graph
