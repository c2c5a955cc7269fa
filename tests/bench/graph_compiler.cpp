// Optimized graphs, beside the same as they were recorded and as the driver captures them.
// Plugins that are named on the command line take the place of those that were built with it.

#include <cstring>
#include <memory>

#include "../../examples/decoder/decoder.hpp"
#include "../../examples/solver/solver.hpp"
#include "bench/measure.hpp"
#include "bench/workload.hpp"

namespace kerndock::bench {
namespace {

using Calls = std::function<void(Stream&)>;

struct Program {
  std::string title;
  Calls calls;
  /// Puts back what the calls start from, and then `result` has what they gave.
  Calls reset;
  AnyBuffer result;
  int replays = 10;
  Calls rival{};  ///< Other calls that give the same, if there are any to compare with.
};

class Captured {
 public:
  Captured(Stream& stream, const Calls& calls) : stream_(static_cast<CUstream>(stream.native())) {
    calls(stream);
    stream.synchronize();
    check(cuStreamBeginCapture(stream_, CU_STREAM_CAPTURE_MODE_GLOBAL));
    calls(stream);
    check(cuStreamEndCapture(stream_, &graph_));
    check(cuGraphInstantiate(&executable_, graph_, 0));
  }
  Captured(const Captured&) = delete;
  Captured& operator=(const Captured&) = delete;
  ~Captured() {
    cuGraphExecDestroy(executable_);
    cuGraphDestroy(graph_);
  }

  void launch() const { check(cuGraphLaunch(executable_, stream_)); }

 private:
  CUstream stream_;
  CUgraph graph_ = nullptr;
  CUgraphExec executable_ = nullptr;
};

class Bench {
 public:
  explicit Bench(const std::vector<std::filesystem::path>& plugins)
      : runtime_({.device = "cuda", .plugin_paths = plugins, .cache_limit = 1}),
        plain_({.device = "cuda", .plugin_paths = plugins, .optimize_graphs = false}) {}

  void run() {
    for (const char* kernel : {"unpromised", "one_block", "pointwise", "blas.saxpy"}) {
      chains(kernel, 1024, 1);
    }
    chains("pointwise", 1000, 1);
    chains("blas.saxpy", 1001, 1);
    for (const std::size_t count : {1 << 16, 1 << 20}) {
      for (const char* kernel : {"unpromised", "pointwise"}) chains(kernel, count, 1);
    }
    for (const std::size_t count : {4, 10, 100}) {
      for (const char* kernel : {"unpromised", "blas.saxpy"}) chains(kernel, 1024, count);
    }
    for (const char* kernel : {"pointwise", "blas.saxpy"}) large(kernel);
    in_steps();
    for (const std::size_t width : {1024, 2048}) decode(width);
    for (const std::uint32_t side : {64, 1024}) solve(side);
  }

 private:
  /// 100 calls, which take turns among `count` arrays.
  void chains(const std::string& kernel, std::size_t size, std::size_t count) {
    const Buffer<float> x = Workload(runtime_, size).x;
    const Buffer<float> ys = stream_.allocate<float>(size * count);
    const auto calls = [&](Stream& stream) {
      for (std::size_t call = 0; call < 100; ++call) {
        const Buffer<float> y = ys.slice(call % count * size, size);
        stream.dispatch(kernel, 0.5F, x, y, y);
      }
    };
    measure({"100 calls of " + kernel + " on " + std::to_string(size) + " floats, in " +
                 std::to_string(count) + " chains",
             calls, [&](Stream& stream) { stream.fill(ys, 0); }, ys, 40});
  }

  void large(const std::string& kernel) {
    const Workload w(runtime_, 1 << 26);
    std::vector kept{w.y};
    while (kept.size() < 8) kept.push_back(stream_.allocate<float>(w.x.size()));
    for (const std::size_t buffers : {1, 8}) {
      const auto calls = [&](Stream& stream) {
        for (std::size_t i = 0; i < 8; ++i) {
          stream.dispatch(kernel, 0.5F, w.x, kept[i % buffers], kept[(i + 1) % buffers]);
        }
      };
      measure({"8 calls of " + kernel + " on 2^26 floats, " +
                   (buffers == 1 ? "in place" : "through temporaries that are kept"),
               calls, [&](Stream& stream) { stream.fill(w.y, 0); }, w.y, 1});
    }
  }

  void in_steps() {
    const Workload w(runtime_, 1 << 26);
    const auto call_of = [&](const char* kernel) {
      return [&w, kernel](Stream& stream) { stream.dispatch(kernel, 0.5F, w.x, w.y, w.out); };
    };
    measure({"8 steps on 2^26 floats, with scratch between them", call_of("in_steps"),
             [&](Stream& stream) { stream.fill(w.out, 0); }, w.out, 1, call_of("by_hand")});
  }

  void decode(std::size_t width) {
    const decoder::Decoder model(
        stream_, decoder::Model({.width = width, .layers = width == 1024 ? 12U : 4U}));
    constexpr std::uint32_t position = 63;
    for (std::uint32_t earlier = 0; earlier < position; ++earlier) {
      model.step(stream_, earlier, earlier);
    }
    measure({"A decoder's step, of width " + std::to_string(width),
             [&](Stream& stream) { model.step(stream, 7, position); },
             [&](Stream& stream) { stream.fill(model.scores, 0); }, model.scores, 4});
  }

  void solve(std::uint32_t side) {
    const solver::Solver problem(stream_, std::vector<double>(std::size_t{side} * side, 1), side);
    measure({"8 of a solver's iterations, with sides of " + std::to_string(side),
             [&](Stream& stream) { problem.iterate(stream); },
             [&](Stream& stream) { problem.start(stream); }, problem.solution});
  }

  void measure(const Program& program) {
    Graph optimized = stream_.record([&] { program.calls(stream_); });
    const double compiling = microseconds([&] { optimized.optimize(); });
    const Graph plain = plain_stream_.record([&] { program.calls(plain_stream_); });
    const Captured captured(stream_, program.calls);

    std::vector<std::byte> expected;
    const auto contender = [&](const char* name, Stream& stream,
                               const std::function<void()>& replay) {
      program.reset(stream);
      replay();
      const std::vector<std::byte> result = bytes_of(program.result, stream);
      if (expected.empty()) expected = result;
      if (result != expected) throw std::runtime_error(program.title + ": other bits from " + name);
      return Contender{name,
                       [&program, &stream, replay] { return sample(program, stream, replay); }};
    };
    std::vector contenders{
        contender("optimized", stream_, [&] { stream_.replay(optimized); }),
        contender("a stream-captured graph", stream_, [&] { captured.launch(); }),
        contender("as recorded", plain_stream_, [&] { plain_stream_.replay(plain); })};
    if (program.rival) {
      contenders.push_back(
          contender("one kernel, written by hand", stream_, [&] { program.rival(stream_); }));
    }
    compare(program.title, "us", 21, contenders);
    std::printf("  %zu launches for %zu, after %.0f ms of compiling\n", optimized.launches(),
                plain.launches(), compiling / 1000);
  }

  static std::vector<std::byte> bytes_of(const AnyBuffer& buffer, Stream& stream) {
    std::vector<std::byte> bytes(buffer.size() * buffer.type().size);
    stream.synchronize();
    check(cuMemcpyDtoH(bytes.data(), reinterpret_cast<CUdeviceptr>(buffer.data()), bytes.size()));
    return bytes;
  }

  /// For each replay, by the GPU's clock, once it is busy.
  static double sample(const Program& program, Stream& stream,
                       const std::function<void()>& replay) {
    program.reset(stream);
    replay();
    const Event start = stream.event();
    for (int i = 0; i < program.replays; ++i) replay();
    const Event end = stream.event();
    stream.synchronize();
    return std::chrono::duration<double, std::micro>(end.since(start)).count() / program.replays;
  }

  Runtime runtime_;
  Runtime plain_;
  Stream stream_ = runtime_.stream();
  Stream plain_stream_ = plain_.stream();
};

}  // namespace
}  // namespace kerndock::bench

int main(int count, char** words) {
  std::vector<std::filesystem::path> plugins(words + 1, words + count);
  if (plugins.empty()) {
    plugins = {KERNDOCK_CHAINS_PLUGIN, KERNDOCK_DECODER_PLUGIN, KERNDOCK_SOLVER_PLUGIN};
  }
  kerndock::bench::enter_context();
  kerndock::bench::Bench(plugins).run();
}
