// Fails each call of the driver in turn, in programs that between them use every function.

#include <set>

#include "backend/cuda/driver.hpp"
#include "fake_driver/on_fake_driver.hpp"

namespace kerndock::test {
namespace {

/// Ends a program. Only destructors come later, and those can't report a failure.
void finish() { fake_driver().calls.emplace_back("the end"); }

void use_host_data(const Runtime& runtime) {
  Stream stream = runtime.stream();
  const Buffer<float> x = stream.upload(Floats{1, 2});
  Floats out(2);
  for (int i = 0; i < 2; ++i) runtime.dispatch("saxpy", 2, x, Floats{1, 2}, out);
  runtime.dispatch("saxpy", Launch{.shared = 100000}, 2, x, x, x);
  finish();
}

void use_memory_and_events(const Runtime& runtime) {
  Stream stream = runtime.stream();
  Stream other = runtime.stream();
  const Event start = stream.event();
  const Buffer<float> x = stream.allocate<float>(4);
  const PinnedBuffer<float> pinned = stream.allocate_pinned<float>(4);
  stream.fill(x, 1.5);
  other.fill(x.as<std::uint16_t>(), 258);
  stream.fill(x.as<std::uint8_t>(), 1);
  other.copy(x, pinned.buffer());
  other.wait(start);
  std::ignore = start.ready();
  std::ignore = other.event().since(start);
  Stream adopted = runtime.adopt_stream(other.native());
  adopted.fill(runtime.wrap(x.data(), 4), 2);
  std::ignore = runtime.memory();
  runtime.trim_memory();
  std::ignore = stream.download(x);
  finish();
}

void use_staging(const Runtime& runtime) {
  Stream stream = runtime.stream();
  static Floats large(2 << 20);
  const Buffer<float> buffer = stream.upload(large);
  stream.download(buffer, large);
  finish();
}

void use_graphs(const Runtime& runtime) {
  const std::string manifest = R"(
    plugin.name = "p"
    globals.gain = { source = "k.ptx", type = "f64" }
    [kernels.k]
    source = "k.ptx"
    params = ["f32 a", "in f32 x[n]", "scratch f32 y[n]", "out zeroed f32 out[2 : 3, 2]", "u64 n"]
    grid = 1
    cooperative = true)";
  const std::string ptx = R"(.version 8.0 .target sm_90 .address_size 64
    .visible .const .f64 gain;
    .visible .entry k(.param .f32 a, .param .u64 x, .param .u64 y, .param .u64 o, .param .u64 n) { ret; })";
  std::ignore = runtime.add_source(manifest, {{"k.ptx", ptx}});
  Stream stream = runtime.stream();
  const auto fresh = [&] { return stream.allocate<float>(6); };
  const Buffer<float> x = fresh();
  const Buffer<float> y = fresh();
  const auto calls = [&] {
    stream.fill(x, 1);
    stream.copy(x, y);
    stream.dispatch("k", 2, x, y.strided({2, 2}, {3, 1}));
    stream.set_global("gain", 2.0);
  };
  calls();
  Graph graph = stream.record(calls);
  stream.replay(graph);
  graph.replace(x, fresh());
  stream.replay(graph);
  stream.synchronize();
  finish();
}

void use_descriptors(const Runtime& runtime) {
  const std::string manifest = R"toml(
    plugin.name = "p"
    [kernels.k]
    source = "k.ptx"
    params = ["in texture f32 volume[d, h, w]", "in tensormap(4) f32 x[n]"]
    grid = 1)toml";
  const std::string ptx = R"(.version 8.0 .target sm_90 .address_size 64
    .visible .entry k(.param .u64 volume, .param .align 64 .b8 x[128]) { ret; })";
  fake_driver().parameters = {{0, 8}, {64, 128}};
  std::ignore = runtime.add_source(manifest, {{"k.ptx", ptx}});
  Stream stream = runtime.stream();
  const Buffer<float> x = stream.allocate<float>(8);
  const auto call = [&](std::size_t offset) {
    stream.dispatch("k", x.strided({2, 2, 2}, {1, 2, 4}), x.slice(offset, 4));
  };
  call(0);
  call(4);
  const Graph graph = stream.record([&] { call(0); });
  stream.replay(graph);
  finish();
}

void use_their_streams(const Runtime& runtime) {
  fake_driver().parameters[0] = {0, 8};  // As `sum` has.
  const std::shared_ptr<void> theirs = make_their_stream();
  Stream stream = runtime.adopt_stream(theirs.get());
  const Buffer<float> x = stream.allocate<float>(100'000);
  const Buffer<float> total = stream.allocate<float>(1);
  runtime.dispatch_on(theirs.get(), 0, runtime.kernel("sum"), {},
                      std::array{Argument::device(x), Argument::device(total)});
  stream.dispatch("sum", x, total);
  begin_capture(theirs.get());
  {
    const std::shared_ptr<void> ends_it(theirs.get(), end_capture);
    stream.dispatch("sum", x, total);
  }
  finish();
}

/// Whether a failure of this function may pass in silence: it undoes something, its answer is a
/// hint, or the graph that it would have changed is built anew. A free pushes the context too.
bool may_go_unreported(const std::string& function) {
  const std::array parts{
      "Destroy",           "Free",   "Unload",      "Push",         "Pop", "GetCurrent",
      "UserObjectRelease", "Captur", "StreamQuery", "NodeSetParams"};
  return std::any_of(parts.begin(), parts.end(),
                     [&](const char* part) { return contains(function, part); });
}

struct Injecting : OnFakeDriver {
  bool has_pools = true;
  std::set<std::string> failed;

  /// Returns whether the program got as far as that call.
  bool fail_call(int number, void (*program)(const Runtime&)) {
    fake = {};
    fake.has_pools = has_pools;
    fake.calls_until_failure = number;
    std::string message;
    try {
      const Runtime runtime(config);
      program(runtime);
    } catch (const Error& error) {
      CHECK(error.code() == Code::driver);
      message = error.what();
    }
    INFO(fake.failed_call, ", which is call ", number);
    const bool is_in_time =
        std::find(fake.calls.begin(), fake.calls.end(), "the end") - fake.calls.begin() > number;
    // With no pools, a free records an event, and giving a block back waits for that.
    const bool may_be_a_free = !has_pools && (fake.failed_call == "cuEventRecord" ||
                                              fake.failed_call == "cuEventSynchronize");
    if (!message.empty() ||
        (is_in_time && !may_be_a_free && !may_go_unreported(fake.failed_call))) {
      CHECK_MENTIONS(message, "FAKE_ERROR (injected)");
    }
    CHECK(fake.live.empty());
    CHECK(fake.retained == 0);
    CHECK(fake.pushed == 0);
    if (fake.failed_call != "cuStreamIsCapturing") CHECK(fake.misuses == Names{});
    failed.insert(fake.failed_call);
    return !fake.failed_call.empty();
  }
};

TEST_CASE_FIXTURE(Injecting, "any driver call may fail: there is a clear error, and no leak") {
  for (const auto program : {use_host_data, use_memory_and_events, use_staging, use_graphs,
                             use_descriptors, use_their_streams}) {
    for (int number = 0; fail_call(number, program);) ++number;
  }

  // These two are called only to describe another's failure.
  failed.insert({"cuGetErrorName", "cuGetErrorString"});
#define CHECK_FAILED(name, version) \
  CHECK_MESSAGE(failed.contains(#name), #name " was never called");
  KERNDOCK_NEEDED_FUNCTIONS(CHECK_FAILED)
  KERNDOCK_POOL_FUNCTIONS(CHECK_FAILED)
}

TEST_CASE_FIXTURE(Injecting, "a driver that can't share memory can't isolate, and says so") {
  CHECK_REFUSED(Runtime({.device = "cuda", .isolate = {"*"}}), unsupported, "plugins.isolate",
                "cuda:0 can't share its memory");
}

TEST_CASE_FIXTURE(Injecting, "so it is with no memory pools") {
  has_pools = false;
  for (const auto program : {use_host_data, use_memory_and_events, use_their_streams}) {
    for (int number = 0; fail_call(number, program);) ++number;
  }
  CHECK(failed.contains("cuMemAlloc"));
}

TEST_CASE_FIXTURE(OnFakeDriver, "an error that the driver can't describe is still reported") {
  for (const char* name : {"cuMemPoolCreate", "cuGetErrorName", "cuGetErrorString"}) {
    fake.failures[name] = CUDA_ERROR_UNKNOWN;
  }
  CHECK_REFUSED(Runtime(config), driver, "creating a memory pool failed", "999");
}

}  // namespace
}  // namespace kerndock::test
