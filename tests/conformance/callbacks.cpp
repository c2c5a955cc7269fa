// Callbacks that follow a stream's work, and waits with a time limit.

#include <cmath>
#include <future>
#include <stdexcept>
#include <thread>

#include "conformance/suite.hpp"

namespace kerndock::test {
namespace {

using namespace std::chrono_literals;
using Seconds = std::chrono::duration<double>;

/// Holds up a stream's callbacks until it is opened, or ends.
class Gate {
 public:
  explicit Gate(Stream& stream) {
    stream.then([opened = opened_.get_future().share()] { opened.wait(); });
  }
  void open() { opened_.set_value(); }

 private:
  std::promise<void> opened_;
};

TEST_CASE_FIXTURE(OnDevice, "callbacks run once, in order, after their work, on another thread") {
  constexpr int count = 50;
  const PinnedBuffer<int> results = stream.allocate_pinned<int>(count);
  const Buffer<int> value = stream.allocate<int>(1);
  stream.dispatch("slow_fill", value.as<unsigned>(), 1, 2'000'000);
  Ints seen;
  std::thread::id caller = std::this_thread::get_id();
  for (int i = 0; i < count; ++i) {
    stream.fill(value, i + 100);
    stream.copy(value, results.buffer().slice(i, 1));
    stream.then([&, i] {
      seen.push_back(results.data()[i]);
      caller = std::this_thread::get_id();
    });
  }
  stream.synchronize();
  CHECK(seen == counting(count, 100));
  CHECK(caller != std::this_thread::get_id());
}

TEST_CASE_FIXTURE(OnDevice, "a callback holds up waits for it, and no work or other stream") {
  const Event before = stream.event();
  Gate gate(stream);
  const Buffer<float> x = stream.upload(Floats{1, 2});
  stream.dispatch("saxpy", 1, x, x, x);
  const Event after = stream.event();
  CHECK(stream.download(x) == Floats{2, 4});

  Stream other = runtime.stream();
  bool has_run = false;
  other.wait(after);
  other.then([&] { has_run = true; });
  other.synchronize();
  CHECK(has_run);
  CHECK(before.synchronize_for(0s));
  CHECK_FALSE(after.ready());
  for (const double limit : {0.0, -1.0, -HUGE_VAL, 1e-300, 0.002}) {
    CHECK_FALSE(stream.synchronize_for(Seconds(limit)));
    CHECK_FALSE(after.synchronize_for(Seconds(limit)));
  }

  gate.open();
  CHECK(after.synchronize_for(std::chrono::hours::max()));
  CHECK(after.ready());
  CHECK(stream.synchronize_for(0s));
}

TEST_CASE_FIXTURE(OnDevice, "an event is ready once its stream has been waited for") {
  const Buffer<unsigned> x = stream.allocate<unsigned>(1);
  int late = 0;
  for (int round = 0; round < 300; ++round) {
    if (round % 3 == 2) stream = runtime.stream();
    if (round % 3 == 0) stream.dispatch("slow_fill", x, 1, 2'000);
    const Event event = stream.event();
    stream.synchronize();
    late += event.ready() ? 0 : 1;
  }
  CHECK(late == 0);
}

TEST_CASE_FIXTURE(OnDevice, "a wait takes any limit that is a number") {
  const Buffer<unsigned> x = stream.allocate<unsigned>(1);
  for (const double limit : {100.0, 1e19, 1e300, HUGE_VAL}) {
    stream.dispatch("slow_fill", x, 1, 200'000);
    const Event filled = stream.event();
    CHECK(stream.synchronize_for(Seconds(limit)));
    CHECK(filled.ready());
  }
  CHECK_REFUSED(stream.synchronize_for(Seconds(NAN)), bad_argument, "not a number");
  CHECK_REFUSED(stream.event().synchronize_for(Seconds(NAN)), bad_argument, "not a number");
}

TEST_CASE_FIXTURE(OnDevice, "a callback may load kernels, and use its stream while that waits") {
  const Buffer<float> x = stream.upload(Floats{1, 2});
  Floats doubled(2);
  Floats last;
  stream.then([&] {
    runtime.dispatch("saxpy", 1, x, x, doubled);
    stream.dispatch("saxpy", 2, x, x, x);
    stream.synchronize();
    stream.event().synchronize();
    stream.then([&] { last = stream.download(x); });
  });
  stream.synchronize();
  CHECK(doubled == Floats{2, 4});
  CHECK(last == Floats{3, 6});
}

TEST_CASE_FIXTURE(OnDevice, "a wait isn't refused for what a callback is doing with the stream") {
  std::promise<void> is_recording;
  std::promise<void> has_asked;
  stream.then([&] {
    (void)stream.record([&] {
      is_recording.set_value();
      has_asked.get_future().wait();
      std::this_thread::sleep_for(5ms);
    });
  });
  is_recording.get_future().wait();
  CHECK_FALSE(stream.synchronize_for(0s));
  has_asked.set_value();
  CHECK_NOTHROW(stream.synchronize());
}

TEST_CASE("what a callback throws is logged, and thrown by one wait, and later ones run") {
  Config config = test_config();
  std::string logged;
  config.log_sink = [&](std::string_view level, std::string_view message) {
    if (level == "error") logged += message;
  };
  Stream stream = Runtime(config).stream();
  const Event before = stream.event();
  bool has_run = false;
  stream.then([] { throw std::range_error("the first"); });
  stream.then([] { throw std::logic_error("the second"); });
  stream.then([&] { has_run = true; });
  before.synchronize();
  SUBCASE("the stream's") { CHECK_THROWS_AS(stream.synchronize(), std::range_error); }
  SUBCASE("an event's") { CHECK_THROWS_AS(stream.event().synchronize(), std::range_error); }
  SUBCASE("a timed one") { CHECK_THROWS_AS((void)stream.synchronize_for(1h), std::range_error); }
  CHECK(has_run);
  CHECK_MENTIONS(logged, "callback failed: the first", "callback failed: the second");
  stream.synchronize();
}

TEST_CASE("a stream's end waits for its callbacks, unless one of them brings it about") {
  bool has_run = false;
  Runtime(test_config()).stream().then([&] {
    std::this_thread::sleep_for(5ms);
    has_run = true;
  });
  CHECK(has_run);

  std::promise<Floats> result;
  std::future<Floats> later = result.get_future();
  Stream stream = Runtime(test_config()).stream();
  Gate gate(stream);
  stream.then([stream] {});
  stream.then([result = std::make_shared<std::promise<Floats>>(std::move(result))] {
    result->set_value({7});
  });
  stream = {};
  gate.open();
  CHECK(later.get() == Floats{7});
}

TEST_CASE_FIXTURE(OnDevice,
                  "a wait that is being recorded is refused before it waits for callbacks") {
  Gate gate(stream);
  CHECK_REFUSED(stream.record([&] { stream.synchronize(); }), not_recordable, "synchronize");
  gate.open();
  stream.synchronize();
}

TEST_CASE_FIXTURE(OnDevice, "a callback that is empty, or is being recorded, is refused") {
  CHECK_REFUSED(stream.then({}), bad_argument, "the callback is empty");
  CHECK_REFUSED(stream.record([&] { stream.then([] {}); }), not_recordable, "a callback");
  CHECK_REFUSED(stream.record([&] { (void)stream.synchronize_for(0s); }), not_recordable,
                "synchronize");
}

}  // namespace
}  // namespace kerndock::test
