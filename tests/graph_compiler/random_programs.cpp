// Seeded programs over overlapping slices, with changes between replays, optimized and not.

#include <array>
#include <cstdlib>
#include <random>

#include "graph_compiler/rig.hpp"

namespace kerndock::test {
namespace {

class RandomChain {
 public:
  RandomChain(const Rig& rig, unsigned seed, std::size_t calls) : rig_(rig), random_(seed + 1) {
    count_ = std::array<std::size_t, 8>{1, 33, 200, 256, 256, 1000, 1024, 3000}[below(8)];
    for (std::size_t last = below(4); calls_.size() < calls;) {
      Call call{kernel(), scalar(), below(4) != 0 ? slice(last) : slice(below(4)), slice(below(4))};
      if (!is_allowed(call)) continue;
      calls_.push_back(call);
      last = call.out.buffer;
    }
  }

  void give(Stream& on) const {
    for (const auto& [kernel, a, x, out] : calls_) {
      if (kernel == "saxpy") {
        on.dispatch(kernel, a, view(x), view(out), view(out));
      } else if (kernel == "fill") {
        on.fill(view(out), a);
      } else {
        on.dispatch("chains." + kernel, a, view(x), view(out));
      }
    }
  }

  /// Makes one change to itself and to the graphs.
  void change(std::initializer_list<Graph> graphs) {
    const std::size_t place = below(calls_.size());
    Call call = calls_[place];
    call.a = scalar();
    if (below(2) == 0) call.x = slice(below(4));
    if (call.kernel == "fill" || !is_allowed(call)) return;
    calls_[place] = call;
    for (Graph graph : graphs) graph.set(place, arg("a", call.a), arg("x", view(call.x)));
  }

 private:
  struct Slice {
    std::size_t buffer;
    std::size_t offset;
  };
  struct Call {
    std::string kernel;
    float a;
    Slice x;
    Slice out;
  };

  std::size_t below(std::size_t limit) { return random_() % limit; }
  float scalar() { return static_cast<float>(below(1801)) / 1000 - 0.9F; }
  /// Most are the same few, so that calls can be fused, and the rest overlap those.
  Slice slice(std::size_t buffer) {
    return {buffer, below(6) != 0 ? 0 : std::array<std::size_t, 4>{1, 4, 100, 1024}[below(4)]};
  }
  [[nodiscard]] Buffer<float> view(Slice slice) const {
    return rig_.part(slice.buffer, count_, slice.offset);
  }

  std::string kernel() {
    static constexpr std::array pointwise{"scale",   "shift", "scale",    "shift",
                                          "wave",    "raise", "gain",     "quads",
                                          "look_up", "saxpy", "in_steps", "stride"};
    static constexpr std::array others{"reverse", "eager",      "eager", "rotate", "centre",
                                       "tally",   "round_trip", "weigh", "fill",   "leave_early"};
    return below(5) < 3 ? pointwise[below(pointwise.size())] : others[below(others.size())];
  }

  [[nodiscard]] bool is_allowed(const Call& call) const {
    const auto [low, high] = std::minmax(call.x.offset, call.out.offset);
    if (call.x.buffer != call.out.buffer || high - low >= count_) return true;
    return low == high && contains("scale shift stride saxpy rotate centre", call.kernel);
  }

  const Rig& rig_;
  std::minstd_rand random_;
  std::size_t count_;
  std::vector<Call> calls_;
};

struct RandomRig : Rig {
  /// Whether each replay of an optimized graph gives the bits that one of a plain graph does.
  bool agrees(unsigned seed) {
    RandomChain program(*this, seed, is_real_gpu ? 12 : 5);
    Graph graph = optimized([&](Stream& on) { program.give(on); });
    const Graph plain = plain_stream.record([&] { program.give(plain_stream); });
    saved += plain.launches() - graph.launches();
    for (unsigned round = 0; round < 4; ++round) {
      reset(seed + round);
      plain_stream.replay(plain);
      const Bits expected = bits();
      reset(seed + round);
      stream.replay(graph);
      if (bits() != expected) return false;
      program.change({graph, plain});
      if (round == 1 && is_real_gpu) graph.optimize();
    }
    return true;
  }

  /// How many seeds there are, up to the first that shows a difference.
  unsigned seeds_until_wrong(unsigned first, unsigned limit) {
    unsigned count = 0;
    while (count < limit && agrees(first + count)) ++count;
    return count;
  }

  Stream plain_stream =
      Runtime({.device = "cuda", .plugin_paths = {KERNDOCK_CHAINS}, .optimize_graphs = false})
          .stream();
  std::size_t saved = 0;
};

TEST_CASE_FIXTURE(RandomRig, "random programs give the same bits optimized as plain") {
  const char* given = std::getenv("FIRST_SEED");
  const unsigned first = given != nullptr ? std::stoi(given) : 0;
  const char* wanted = std::getenv("SEEDS");
  const unsigned count = wanted != nullptr ? std::stoi(wanted) : is_real_gpu ? 100 : 6;
  CHECK(seeds_until_wrong(first, count) == count);
  CHECK(logged("warn: ") == 0);
  CHECK(saved >= count);
  MESSAGE(count, " programs, with ", saved, " fewer launches, in ", compilations(),
          " compilations");
}

TEST_CASE_FIXTURE(RandomRig, "without the barrier between merged calls, some program goes wrong") {
  const Mutation mutation("bar.sync", "$kd_merged_");
  CHECK(seeds_until_wrong(0, 200) < 200);
}

// The CPU runs one launch at a time.
TEST_CASE_FIXTURE(RandomRig,
                  "without the wait, some program goes wrong" * doctest::skip(!is_real_gpu)) {
  const Mutation mutation("griddepcontrol.wait");
  CHECK(seeds_until_wrong(0, 200) < 200);
}

}  // namespace
}  // namespace kerndock::test
