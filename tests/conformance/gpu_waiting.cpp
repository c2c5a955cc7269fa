// What one stream does while another is held up by work that has nothing to do with it.

#include <future>

#include "conformance/suite.hpp"

namespace kerndock::test {
namespace {

struct WithSlowWork : OnDevice {
  Stream other = runtime.stream();
  Buffer<float> x = stream.upload(Floats{1, 2, 3, 4});
  Buffer<unsigned> unrelated = stream.allocate<unsigned>(1);

  /// Loading a kernel waits for the whole device.
  WithSlowWork() {
    stream.dispatch("slow_fill", unrelated, 1, 1);
    stream.dispatch("saxpy", 0, x, x, x);
    stream.synchronize();
  }

  /// Keeps `stream` busy for most of a second. Returns the end of that.
  Event hold_up() {
    stream.dispatch("slow_fill", unrelated, 1, 100'000'000);
    return stream.event();
  }
};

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
  const Event slow = hold_up();
  CHECK(other.download(x) == Floats{2, 4, 6, 8});
  CHECK_FALSE(slow.ready());
}

TEST_CASE_FIXTURE(WithSlowWork, "dropping wrapped memory waits for its own work alone") {
  const auto owner = std::make_shared<int>();
  Buffer<float> wrapped = runtime.wrap(x.data(), 4, owner);
  stream.fill(wrapped, 7);
  const Event slow = hold_up();
  wrapped = {};
  CHECK(owner.use_count() == 1);
  CHECK_FALSE(slow.ready());
}

TEST_CASE_FIXTURE(WithSlowWork, "a large download doesn't wait for another stream's large upload") {
  // The one upload is queued whole, and the other fills its chunks and holds its threads.
  for (const std::size_t count : {2 << 20, 32 << 20}) {
    const Floats ones(count, 1);
    const Buffer<float> theirs = other.upload(ones);
    const Buffer<float> ours = stream.allocate<float>(count);
    const Event slow = hold_up();
    auto uploading = std::async(std::launch::async, [&] { stream.upload(ones, ours); });
    uploading.wait_for(std::chrono::milliseconds(50));
    CHECK((other.download(theirs) == ones));
    CHECK_FALSE(slow.ready());
    uploading.get();
    CHECK((stream.download(ours) == ones));
  }
}

}  // namespace
}  // namespace kerndock::test
