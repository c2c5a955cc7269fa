#include "ptx/rewrite/fuse.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "ptx/names.hpp"
#include "ptx/rewrite/held_run.hpp"
#include "ptx/rewrite/traits.hpp"

namespace kerndock::ptx {
namespace {

/// Registers that runs may take at once. More would cost a light kernel its occupancy.
constexpr std::uint32_t most_held_words = 24;

/// When a run is in registers. Its calls are counted from 0.
struct Tenure {
  HeldRun run;
  std::size_t first = 0;
  std::size_t last = 0;
  bool is_hidden = false;
  bool is_loaded = false;
  std::optional<std::size_t> last_writer{};
};

class Fuser {
 public:
  Fuser(std::span<const Excerpt* const> calls, const RunLayout& layout, std::uint32_t block)
      : codes_(calls), layout_(layout), block_(block), joiner_("fused", {block, 1, 1}) {
    for (const Excerpt* code : calls) calls_.push_back(joiner_.add_call(*code));
    const FusedControls controls;
    for (const auto& [name, value] : controls.in_order()) {
      joiner_.parameters().push_back({Space::param, name, "u32"});
    }
  }

  Fused run() && {
    joiner_.add(HeldRun::common_registers);
    const std::set<const Excerpt*> distinct(codes_.begin(), codes_.end());
    if (std::ranges::all_of(distinct,
                            [](auto* code) { return traits_of(*code).may_fold_tests(); })) {
      find_tenures();
      choose_held();
      add_short_path();
    }
    for (Function& call : calls_) joiner_.add_body(std::move(call.body).value());

    std::vector<bool> is_held(layout_.ranges.size());
    for (const auto& [range, tenure] : tenures_) is_held[range] = true;
    std::vector<std::size_t> sources = sort_parameters();
    return {std::move(joiner_).finish(), std::move(sources), std::move(is_held)};
  }

 private:
  void find_tenures() {
    for (std::size_t call = 0; call < calls_.size(); ++call) {
      const RunLayout::Call& given = layout_.calls[call];
      const RunUses& uses = uses_.emplace_back(run_uses_of(*codes_[call], layout_, given, block_));
      for (const auto& [range, use] : uses.ranges) {
        const auto pointer = std::ranges::find(
            given.parameters, RunLayout::Parameter{RunLayout::Parameter::Kind::range, range});
        const HeldRun run{range, layout_.ranges[range].run_bytes,
                          calls_[call].parameters[pointer - given.parameters.begin()].name};
        const bool is_loaded =
            use.is_read || (!use.is_overwritten && !layout_.ranges[range].is_private);
        Tenure& tenure =
            tenures_.try_emplace(range, Tenure{run, call, call, false, is_loaded}).first->second;
        tenure.last = call;
        tenure.is_hidden = tenure.is_hidden || use.is_hidden;
        if (use.is_written) tenure.last_writer = call;
      }
    }
  }

  /// Those that pass from call to call have the first claim to registers. What is left lets loads
  /// start early, so that they are under way together.
  void choose_held() {
    std::vector<std::uint32_t> words(calls_.size());
    const auto claim = [&](const Tenure& tenure, std::size_t first, std::size_t end) {
      const std::span some = std::span(words).subspan(first, end - first);
      const auto has_room = [&](auto taken) {
        return taken + tenure.run.words() <= most_held_words;
      };
      if (!std::ranges::all_of(some, has_room)) return false;
      for (std::uint32_t& taken : some) taken += tenure.run.words();
      return true;
    };
    for (const bool is_passed_on : {true, false}) {
      for (auto& [range, tenure] : tenures_) {
        if (tenure.is_hidden || (tenure.first != tenure.last) != is_passed_on) continue;
        tenure.is_hidden = !claim(tenure, tenure.first, tenure.last + 1);
      }
    }
    std::erase_if(tenures_, [](const auto& item) { return item.second.is_hidden; });
    for (auto& [range, tenure] : tenures_) {
      while (tenure.is_loaded && tenure.first != 0 &&
             claim(tenure, tenure.first - 1, tenure.first)) {
        --tenure.first;
      }
    }
  }

  void add_short_path() {
    joiner_.add(text(R"(
        .reg .pred $kd_test;
        mov.u32 $kd_thread, %tid.x;
        mov.u32 $kd_b32, %ctaid.x;
        mad.lo.u32 $kd_thread, $kd_b32, {}, $kd_thread;
        ld.param.u32 $kd_b32, [$kd_short_threads];
        setp.ge.u32 $kd_test, $kd_thread, $kd_b32;
        @$kd_test bra $kd_not_short;
        ld.param.u32 $kd_zero, [$kd_given_zero];)",
                     block_));
    for (std::size_t call = 0; call < calls_.size(); ++call) {
      for (const auto& [range, tenure] : tenures_) {
        if (tenure.first != call) continue;
        joiner_.add(tenure.run.declare() + (tenure.is_loaded ? tenure.run.load() : ""));
      }
      joiner_.add_body(short_body(call));
      for (const auto& [range, tenure] : tenures_) {
        if (tenure.last_writer != call || layout_.ranges[range].is_private) continue;
        joiner_.add(tenure.run.store());
      }
    }
    // One less than 0 is more than any index.
    joiner_.add(R"(
        ret;
      $kd_not_short:
        ld.param.u32 $kd_b32, [$kd_busy_threads];
        sub.u32 $kd_b32, $kd_b32, 1;
        setp.gt.u32 $kd_test, $kd_thread, $kd_b32;
        @$kd_test ret;)");
  }

  std::vector<Statement> short_body(std::size_t call) {
    const RunUses& uses = uses_[call];
    const std::vector<Statement>& plain = calls_[call].body.value();
    std::vector<Statement> body;
    for (std::size_t place = 0; place < plain.size(); ++place) {
      const auto* instruction = std::get_if<Instruction>(&plain[place]);
      if (instruction != nullptr && !uses.reached.contains(place)) continue;
      const auto access = uses.accesses.find(place);
      const auto result = uses.comparisons.find(place);
      if (access != uses.accesses.end() && tenures_.contains(access->second.range)) {
        const HeldRun& run = tenures_.at(access->second.range).run;
        std::ranges::move(parse_statements(run.in_place_of(*instruction, access->second)),
                          std::back_inserter(body));
      } else if (result != uses.comparisons.end()) {
        const Operand value{.kind = Operand::Kind::integer, .bits = result->second ? 1U : 0U};
        body.emplace_back(Instruction{{}, "mov", {"pred"}, {instruction->operands[0], value}});
      } else {
        body.push_back(plain[place]);
      }
    }
    return body;
  }

  /// A thread reads parameters through a small cache, so those of the short path go together.
  std::vector<std::size_t> sort_parameters() {
    std::vector<bool> is_spared;
    for (const RunLayout::Call& call : layout_.calls) {
      for (const auto& [kind, range] : call.parameters) {
        using Kind = RunLayout::Parameter::Kind;
        is_spared.push_back(kind == Kind::count ||
                            (kind == Kind::range && tenures_.contains(range)));
      }
    }
    const std::vector<Variable> parameters = std::exchange(joiner_.parameters(), {});
    is_spared.resize(parameters.size());
    std::vector<std::size_t> sources(parameters.size());
    std::iota(sources.begin(), sources.end(), 0);
    std::stable_partition(sources.begin(), sources.end(),
                          [&](std::size_t place) { return !is_spared[place]; });
    for (const std::size_t place : sources) joiner_.parameters().push_back(parameters[place]);
    return sources;
  }

  std::span<const Excerpt* const> codes_;
  const RunLayout& layout_;
  std::uint32_t block_;
  Joiner joiner_;
  std::vector<Function> calls_;
  std::vector<RunUses> uses_;
  std::map<std::size_t, Tenure> tenures_;  ///< By range.
};

}  // namespace

Fused fuse(std::span<const Excerpt* const> calls, const RunLayout& layout, std::uint32_t block) {
  return Fuser(calls, layout, block).run();
}

}  // namespace kerndock::ptx
