// What one stream does while another is held up by work that has nothing to do with it.

#include <future>

#include "conformance/suite.hpp"

namespace kerndock::test {
namespace {

struct WithSlowWork : OnDevice {
  Stream other = runtime.stream();
  Buffer<float> x = stream.upload(Floats{1, 2, 3, 4});
  Buffer<unsigned> unrelated = stream.allocate<unsigned>(1);
  PinnedBuffer<int> gate = stream.allocate_pinned<int>(1);
  Event end_of_wait;

  /// Loading a kernel waits for the whole device.
  WithSlowWork() {
    gate[0] = 1;
    stream.dispatch("wait_at", gate.buffer());
    stream.dispatch("saxpy", 0, x, x, x);
    stream.synchronize();
  }

  /// Keeps `stream` busy until `let_go`, or for several seconds.
  void hold_up() {
    gate[0] = 0;
    stream.dispatch("wait_at", gate.buffer());
    end_of_wait = stream.event();
  }

  /// The test fails if what came between has waited for `stream`.
  void let_go() {
    CHECK_FALSE(end_of_wait.ready());
    gate[0] = 1;
  }
};

TEST_CASE_FIXTURE(WithSlowWork, "a wait with a limit gives up, and a callback waits on") {
  hold_up();
  std::promise<void> ran;
  const std::future<void> has_run = ran.get_future();
  CHECK_FALSE(stream.synchronize_for(std::chrono::milliseconds(5)));
  CHECK_FALSE(end_of_wait.synchronize_for(std::chrono::milliseconds(5)));
  stream.then([&] { ran.set_value(); });
  CHECK(has_run.wait_for(std::chrono::milliseconds(5)) == std::future_status::timeout);
  let_go();
  CHECK(stream.synchronize_for(std::chrono::minutes(1)));
  CHECK(has_run.wait_for(std::chrono::seconds(0)) == std::future_status::ready);
}

TEST_CASE_FIXTURE(WithSlowWork, "a read doesn't wait for what came after a write that is done") {
  stream.dispatch("saxpy", 1, x, x, x);
  SUBCASE("as the host has seen") { stream.synchronize(); }
  SUBCASE("as an event has shown") { stream.event().synchronize(); }
  SUBCASE("or that the reader follows") { other.wait(stream.event()); }
  SUBCASE("or that was marked, since the reader has had to wait before") {
    stream.fill(unrelated, 0);
    std::ignore = other.download(x);
    stream.dispatch("saxpy", 0, x, x, x);
  }
  hold_up();
  CHECK(other.download(x) == Floats{2, 4, 6, 8});
  let_go();
}

TEST_CASE_FIXTURE(WithSlowWork, "dropping wrapped memory waits for its own work alone") {
  const auto owner = std::make_shared<int>();
  Buffer<float> wrapped = runtime.wrap(x.data(), 4, owner);
  stream.fill(wrapped, 7);
  hold_up();
  wrapped = {};
  CHECK(owner.use_count() == 1);
  let_go();
}

TEST_CASE_FIXTURE(WithSlowWork, "a large download doesn't wait for another stream's large upload") {
  // The one upload is queued whole, and the other fills its chunks and holds its threads.
  for (const std::size_t count : {2 << 20, 32 << 20}) {
    const Floats ones(count, 1);
    const Buffer<float> theirs = other.upload(ones);
    const Buffer<float> ours = stream.allocate<float>(count);
    hold_up();
    auto uploading = std::async(std::launch::async, [&] { stream.upload(ones, ours); });
    uploading.wait_for(std::chrono::milliseconds(50));
    const Floats downloaded = other.download(theirs);
    let_go();
    CHECK((downloaded == ones));
    uploading.get();
    CHECK((stream.download(ours) == ones));
  }
}

}  // namespace
}  // namespace kerndock::test
