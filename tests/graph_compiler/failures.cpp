// What only the fake driver can be made to do.

#include <algorithm>
#include <future>
#include <thread>

#include "fake_driver/fake_driver.hpp"
#include "graph_compiler/rig.hpp"

namespace kerndock::test {
namespace {

struct Failing : Rig {
  FakeDriver& fake = fake_driver();
  Calls calls = [this](Stream& on) {
    on.dispatch("chains.scale", 0.3F, part(0, 1000), part(1, 1000));
    on.dispatch("chains.shift", 0.5F, part(1, 1000), part(2, 1000));
    on.dispatch("chains.reverse", 0.5F, part(2, 1000), part(3, 1000));
  };

  Failing() = default;
  Failing(const Failing&) = delete;
  Failing& operator=(const Failing&) = delete;
  ~Failing() {
    fake.failures.clear();
    fake.local_bytes.clear();
    fake.arch = 90;
    CHECK(fake.misuses.empty());
  }
};

TEST_CASE_FIXTURE(Failing,
                  "if the driver fails at any step, the plain graph runs, with a warning") {
  std::size_t warnings = 0;
  for (const char* function : {"cuLinkCreate", "cuLinkAddData", "cuLinkComplete",
                               "cuLibraryLoadData", "cuGraphAddDependencies"}) {
    CAPTURE(function);
    Graph graph = stream.record([&] { calls(stream); });
    fake.failures = {{function, CUDA_ERROR_INVALID_PTX}};
    graph.optimize();
    fake.failures.clear();
    for (int i = 0; i < 4; ++i) check_same(graph, calls);
    CHECK(graph.launches() == 3);
    CHECK_MENTIONS(graph.explain(), "as recorded: optimizing failed");
    CHECK(logged("warn: a graph runs as it was recorded") == ++warnings);
  }
}

TEST_CASE_FIXTURE(Failing, "once it is optimized after a failure, a graph is looked after again") {
  Graph graph = stream.record([&] { calls(stream); });
  fake.failures = {{"cuLinkCreate", CUDA_ERROR_INVALID_PTX}};
  graph.optimize();
  fake.failures.clear();
  graph.optimize();
  CHECK(graph.launches() == 2);
  for (const std::size_t offset : {1, 0}) {
    graph.set(1, arg("x", part(1, 1000, offset)));
    CHECK(graph.launches() == 3);
  }
  replay_until(graph, "fused");
}

TEST_CASE_FIXTURE(Failing, "only a launch that waits first gets a programmatic edge") {
  const Graph graph = optimized(calls);
  fake.work.clear();
  stream.replay(graph);
  REQUIRE(fake.work.size() == 2);
  CHECK(!fake.work[0].starts_early);
  CHECK(!contains(fake.work[0].image, "griddepcontrol"));
  CHECK(fake.work[1].starts_early);
  CHECK(contains(fake.work[1].image, "{\n\tgriddepcontrol.wait;"));
  CHECK(fake.work[1].after.contains(0));
}

TEST_CASE_FIXTURE(Failing, "code that spills is not used") {
  fake.local_bytes["kerndock_fused"] = 64;
  CHECK_MENTIONS(check_optimized(3, calls),
                 "1: chains.shift: overlapped; can't fuse: rewritten, it would spill");
}

TEST_CASE_FIXTURE(Failing, "a crash names every kernel of a fused launch") {
  const Graph graph = optimized(calls);
  stream.replay(graph);
  fake.failures = {{"cuStreamSynchronize", CUDA_ERROR_ILLEGAL_ADDRESS}};
  CHECK_REFUSED(stream.synchronize(), device_fault,
                "chains.scale + chains.shift (2 calls in one launch), chains.reverse");
}

TEST_CASE_FIXTURE(Failing, "no replay waits for the compiler, and a change meanwhile is kept") {
  std::promise<void> has_begun;
  std::promise<void> may_go_on;
  Config slow = config();
  slow.log_sink = [&, is_first = true](std::string_view, std::string_view message) mutable {
    if (!contains(message, "code for a graph") || !std::exchange(is_first, false)) return;
    has_begun.set_value();
    may_go_on.get_future().wait();
  };
  Stream other = Runtime(slow).stream();
  const Buffer<float> x = part(0, 1000);
  Graph graph = other.record([&] {
    other.dispatch("chains.scale", 0.3F, x, x);
    other.dispatch("chains.shift", 0.5F, x, x);
  });
  std::future<void> optimizing = std::async(std::launch::async, [&] { graph.optimize(); });
  has_begun.get_future().wait();
  graph.set(1, arg("a", 4.0F));
  other.replay(graph);
  may_go_on.set_value();
  optimizing.get();
  CHECK(graph.launches() == 1);
  other.fill(x, 0.0F);
  other.replay(graph);
  CHECK(other.download(x) == std::vector<float>(1000, 4));
}

TEST_CASE_FIXTURE(Failing, "the host's log is never called from the background") {
  std::vector<std::thread::id> threads;
  Config logging = config();
  logging.log_sink = [&](std::string_view, std::string_view message) {
    if (contains(message, "code for a graph")) threads.push_back(std::this_thread::get_id());
  };
  Stream other = Runtime(logging).stream();
  const Graph graph = other.record([&] { calls(other); });
  for (int i = 0; i < 3; ++i) other.replay(graph);
  while (graph.launches() == 3) std::this_thread::yield();
  CHECK(threads == std::vector(2, std::this_thread::get_id()));
}

TEST_CASE_FIXTURE(Failing,
                  "a cubin is left alone unless its PTX is known, and was assembled plainly") {
  const auto explained = [&](const std::string& name, const std::string& source,
                             const std::string& build) {
    write(name + "/plugin.toml", "plugin = { name = '" + name + "', version = '1' }\n" + build +
                                     "\nkernels.k = { source = '" + source +
                                     "', params = ['inout f32 x[2]'], grid = 1, block = 1 }");
    const char* code =
        "extern \"C\" __global__ void k(float* x) { asm(\"{.reg .f32 t; mul.f32 t, %0, %0; "
        "add.f32 %0, t, %1;}\" : \"+f\"(x[0]) : \"f\"(x[1])); }";
    write(name + "/k.cu", code);
    if (source == "k.fatbin") {
      CHECK(run({KERNDOCK_NVCC, "-fatbin", "-arch=sm_90", name + "/k.cu", "-o", name + "/k.fatbin"})
                .status == 0);
    }
    runtime.add_path(*this / name);
    return optimized([&](Stream& on) {
             for (int i = 0; i < 2; ++i) on.dispatch(name + ".k", part(0, 2));
           })
        .explain();
  };
  fake.parameters_of = [](const char*, const std::string& kernel) {
    return kernel == "k" ? FakeDriver::Places{{0, 8}} : FakeDriver::Places{{0, 8}, {8, 8}};
  };
  CHECK_MENTIONS(explained("usual", "k.cu", ""), "merged (calls 0 and 1)");
  CHECK_MENTIONS(explained("foreign", "k.fatbin", ""),
                 "no PTX that its cubin is known to have been made from");
  CHECK_MENTIONS(explained("cached", "k.cu", "build.flags = ['-Xptxas=-dlcm=cg']"),
                 "assembled with -dlcm=cg");
  CHECK_MENTIONS(explained("hasty", "k.cu", "build.flags = ['--Ofast-compile=max']"),
                 "assembled with --Ofast-compile=max");
  CHECK_MENTIONS(explained("unfused", "k.cu", "build.flags = ['--fmad=false']"),
                 "lets the assembler choose which products are rounded");
}

}  // namespace
}  // namespace kerndock::test
