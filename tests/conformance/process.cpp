#include <future>
#include <optional>

#include "conformance/suite.hpp"
#include "support/forks.hpp"

namespace kerndock::test {
namespace {

/// It is made before the driver is opened, so its handles go after the driver has shut down.
struct Survivor {
  std::optional<Runtime> runtime;
  Stream stream;
  Buffer<float> buffer;
} survivor;

TEST_CASE("a static Runtime, with work queued and handles alive, exits cleanly") {
  survivor.runtime.emplace(test_config());
  survivor.stream = survivor.runtime->stream();
  survivor.buffer = survivor.stream.upload(Floats{1});
  survivor.runtime->dispatch("saxpy", 1, survivor.buffer, survivor.buffer, survivor.buffer);
  CHECK(survivor.stream.download(survivor.buffer) == Floats{2});
  survivor.runtime->dispatch("saxpy", 1, survivor.buffer, survivor.buffer, survivor.buffer);
}

TEST_CASE("in a forked child the CPU works, and a GPU says that it can't" *
          doctest::skip(is_isolated())) {
  std::optional<Runtime> runtime(test_config());
  const bool on_cpu = runtime->device() == "cpu";
  Floats y(100000, 0);
  const auto add_one = [&](const Runtime& to) {
    to.dispatch("saxpy", 1, Floats(y.size(), 1), y, y);
  };
  add_one(*runtime);

  const auto behaves = [&](const auto& use) {
    try {
      use();
      runtime.reset();
      return on_cpu && y.back() == 2;
    } catch (const Error& error) {
      runtime.reset();
      return !on_cpu && contains(error.what(), "forked child");
    }
  };
  CHECK(holds_in_child([&] { return behaves([&] { add_one(*runtime); }); }));
  CHECK(holds_in_child([&] { return behaves([&] { add_one(Runtime(test_config())); }); }));
  add_one(*runtime);
  CHECK(y.back() == 2);
}

TEST_CASE("a forked child has callbacks of its own, and none of its parent's" *
          doctest::skip(is_isolated())) {
  Stream stream = Runtime(test_config()).stream({"cpu"});
  std::promise<void> forked;
  int runs = 0;
  stream.then([later = forked.get_future().share()] { later.wait(); });
  stream.then([&] { ++runs; });
  const Event event = stream.event();
  CHECK(holds_in_child([&] {
    event.synchronize();
    stream.synchronize();
    stream.then([&] { runs += 10; });
    stream = {};
    return runs == 10;
  }));
  forked.set_value();
  stream.synchronize();
  CHECK(runs == 1);
}

}  // namespace
}  // namespace kerndock::test
