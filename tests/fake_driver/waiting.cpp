// What work is made to wait for, beyond that which conflicts with it: nothing.

#include <optional>

#include "fake_driver/on_fake_driver.hpp"

namespace kerndock::test {
namespace {

struct ThreeStreams : OnFakeDriver {
  Runtime runtime{config};
  Stream a = runtime.stream();
  Stream b = runtime.stream();
  Stream c = runtime.stream();
  Buffer<float> x = a.allocate<float>(4096);
  std::array<Buffer<float>, 3> own{a.allocate<float>(4), b.allocate<float>(4),
                                   c.allocate<float>(4)};

  ThreeStreams() { fake.is_slow = true; }

  // Each of these queues one piece of work, and returns its number.
  std::size_t write(Stream& stream, const Buffer<float>& buffer) {
    stream.fill(buffer, 1);
    return fake.work.size() - 1;
  }
  std::size_t unrelated(Stream& stream) { return write(stream, own_of(stream)); }
  std::size_t read(Stream& stream, const Buffer<float>& buffer) {
    stream.copy(buffer.slice(0, 4), own_of(stream));
    return fake.work.size() - 1;
  }

  Buffer<float>& own_of(const Stream& stream) {
    return own.at(&stream == &a ? 0 : &stream == &b ? 1 : 2);
  }
  [[nodiscard]] bool follows(std::size_t later, std::size_t earlier) const {
    return fake.work.at(later).after.contains(earlier);
  }
  /// Has `second` need a step of `first` that is not its last, from which it learns to mark them.
  void introduce(Stream& first, Stream& second) {
    const Buffer<float> once = first.allocate<float>(4);
    unrelated(first);
    read(second, once);
  }
};

TEST_CASE_FIXTURE(ThreeStreams, "nothing waits for work that is known to be done, or is followed") {
  const std::size_t written = write(a, x);
  SUBCASE("after synchronizing") { a.synchronize(); }
  SUBCASE("after a download") { std::ignore = a.download(own[0]); }
  SUBCASE("after an event is waited for") { a.event().synchronize(); }
  SUBCASE("after an event is found ready") {
    const Event event = a.event();
    finish_work();
    REQUIRE(event.ready());
  }
  SUBCASE("after a stream that follows it is synchronized") {
    c.wait(a.event());
    c.synchronize();
  }
  SUBCASE("behind an event") { b.wait(a.event()); }
  SUBCASE("behind an event that is behind one") {
    c.wait(a.event());
    b.wait(c.event());
  }
  const std::size_t later = unrelated(a);
  const std::size_t reading = read(b, x);
  CHECK(follows(reading, written));
  CHECK_FALSE(follows(reading, later));
}

TEST_CASE_FIXTURE(ThreeStreams, "an event that is not yet ready shows nothing to be done") {
  const std::size_t written = write(a, x);
  CHECK_FALSE(a.event().ready());
  CHECK(follows(read(b, x), written));
}

TEST_CASE_FIXTURE(ThreeStreams, "streams that have shared a buffer wait for just the right step") {
  introduce(a, b);
  introduce(b, a);
  const std::size_t written = write(a, x);
  const std::size_t next = unrelated(a);
  for (int i = 0; i < 900; ++i) unrelated(a);
  const std::size_t reading = read(b, x);
  const std::size_t after_reading = unrelated(b);
  const std::size_t rewritten = write(a, x);
  CHECK(follows(reading, written));
  CHECK_FALSE(follows(reading, next));
  CHECK(follows(rewritten, reading));
  CHECK_FALSE(follows(rewritten, after_reading));
}

TEST_CASE_FIXTURE(ThreeStreams,
                  "a stream that is left alone stops marking, and is still waited for") {
  introduce(a, b);
  const Buffer<float> y = a.allocate<float>(4);
  const std::size_t marked = write(a, y);
  for (int i = 0; i < 1024; ++i) unrelated(a);
  CHECK(calls_in([&] { write(a, x); }) == Names{"cuMemsetD32Async"});
  const std::size_t written = fake.work.size() - 1;
  CHECK(follows(read(c, y), marked));
  CHECK(follows(read(b, x), written));
}

TEST_CASE_FIXTURE(ThreeStreams, "a step whose mark has been used again is still waited for") {
  const std::size_t written = (introduce(a, b), write(a, x));
  for (int i = 0; i < 1500; ++i) {
    if (i % 500 == 0) introduce(a, c);
    unrelated(a);
  }
  CHECK(follows(read(b, x), written));
}

TEST_CASE_FIXTURE(ThreeStreams, "slices of one buffer are ordered by their bytes") {
  read(b, x);
  introduce(a, b);
  introduce(b, a);
  const auto slice = [&](std::size_t index) { return x.slice(4 * index, 4); };
  std::size_t written = write(a, slice(0));
  std::size_t first_read = 0;
  std::size_t last_read = 0;
  // There are far more than each stream tells apart.
  for (std::size_t i = 0; i < 100; ++i) {
    const std::size_t ahead = write(a, slice(i + 1));
    CHECK((i == 0 || !follows(ahead, last_read)));
    last_read = read(b, slice(i));
    CHECK(follows(last_read, written));
    CHECK_FALSE(follows(last_read, ahead));
    if (i == 0) first_read = last_read;
    written = ahead;
  }
  CHECK(follows(write(c, slice(0)), first_read));
  CHECK(follows(write(c, x), last_read));
}

TEST_CASE_FIXTURE(ThreeStreams, "work that is queued after a claim is waited for, marks or not") {
  introduce(a, b);
  a.claim(x);
  a.synchronize();
  const ArrayView behind_our_back{type_of<float>, x.data(), Layout(4), 0};
  a.dispatch("saxpy", 1, behind_our_back, behind_our_back, behind_our_back);
  const std::size_t theirs = fake.work.size() - 1;
  CHECK(follows(write(b, x), theirs));
  const std::size_t later = unrelated(a);
  CHECK_FALSE(follows(read(c, x), later));
}

TEST_CASE_FIXTURE(ThreeStreams, "streams that only take turns mark nothing but the hand-over") {
  write(a, x);
  for (Stream* stream : {&b, &a, &b}) write(*stream, x);
  CHECK(calls_in([&] { write(b, x); }) == Names{"cuMemsetD32Async"});
}

TEST_CASE_FIXTURE(ThreeStreams, "a barrier is ordered with the whole of its buffers' allocations") {
  const std::string manifest = R"(
    plugin.name = "p"
    kernels.k = { source = "k.ptx", params = ["in f32 x[4]"], grid = 1, barrier = true })";
  const std::string ptx =
      ".version 8.0 .target sm_90 .address_size 64 .visible .entry k(.param .u64 x) { ret; }";
  fake.parameters = {{0, 8}};
  std::ignore = runtime.add_source(manifest, {{"k.ptx", ptx}});
  write(b, x);
  const std::size_t written = write(a, x.slice(0, 4));
  const auto call = [&] { b.dispatch("k", x.slice(4, 4)); };
  SUBCASE("at once") { call(); }
  SUBCASE("in a graph") { b.replay(b.record(call)); }
  CHECK(follows(fake.work.size() - 1, written));
}

TEST_CASE_FIXTURE(ThreeStreams, "a free holds up no stream") {
  const std::array reads{read(b, x), read(c, x)};
  x = {};
  const std::size_t freed = fake.work.size() - 1;
  CHECK(follows(freed, reads[0]));
  CHECK(follows(freed, reads[1]));
  CHECK_FALSE(follows(unrelated(a), reads[0]));
  CHECK_FALSE(follows(unrelated(b), reads[1]));
  CHECK_FALSE(follows(unrelated(c), reads[0]));
}

TEST_CASE_FIXTURE(ThreeStreams, "dropping wrapped memory waits for its own work alone") {
  std::optional<Buffer<float>> wrapped = runtime.wrap(x.data(), 4, std::make_shared<int>());
  const std::size_t written = write(a, *wrapped);
  const std::size_t later = unrelated(a);
  wrapped.reset();
  CHECK(fake.waited_for.contains(written));
  CHECK_FALSE(fake.waited_for.contains(later));
}

TEST_CASE_FIXTURE(ThreeStreams, "a large download doesn't wait for another stream's large upload") {
  Floats large(2 << 20);
  const Buffer<float> theirs = b.allocate<float>(large.size());
  const Buffer<float> ours = a.allocate<float>(large.size());
  const std::size_t slow = unrelated(a);
  // With fewer than two chunks for each thread, an upload waits for none of them.
  fake.finished.insert(slow);
  a.upload(large, ours);
  const std::size_t last_chunk = fake.work.size() - 1;
  b.download(theirs, large);
  CHECK_FALSE(fake.waited_for.contains(last_chunk));
}

TEST_CASE_FIXTURE(ThreeStreams, "calls on two of their streams wait only where they conflict") {
  const std::array theirs{make_their_stream(), make_their_stream()};
  const Kernel saxpy = runtime.kernel("saxpy");
  const auto visit = [&](std::size_t stream, const Buffer<float>& buffer) {
    const float factor = 1;
    const Argument all = Argument::device(buffer);
    runtime.dispatch_on(theirs.at(stream).get(), 0, saxpy, {},
                        std::array{detail::erase(factor), all, all, all});
    return fake.work.size() - 1;
  };
  const std::size_t written = visit(0, x);
  const std::size_t later = visit(0, own[0]);
  CHECK_FALSE(follows(visit(1, own[1]), written));
  const std::size_t rewritten = visit(1, x);
  CHECK(follows(rewritten, written));
  CHECK_FALSE(follows(rewritten, later));

  reuse_handle(theirs[1].get());
  CHECK(follows(visit(1, x), rewritten));
}

TEST_CASE_FIXTURE(OnFakeDriver, "only calls that weren't seen to finish are blamed for a fault") {
  // A fault is remembered for good, so it happens on a GPU that no other test uses.
  fake.gpus = 8;
  fake.is_slow = true;
  const Runtime runtime(Config{.device = "cuda:6"});
  Stream stream = runtime.stream();
  const Buffer<float> x = stream.allocate<float>(1);
  stream.dispatch("saxpy", 1, x, x, x);
  stream.event().synchronize();
  const std::shared_ptr<void> theirs = make_their_stream(6);
  const float factor = 1;
  const Argument all = Argument::device(x);
  runtime.dispatch_on(theirs.get(), 6, runtime.kernel("saxpy"), {},
                      std::array{detail::erase(factor), all, all, all});
  const Buffer<float> y = stream.allocate<float>(1);
  stream.dispatch("axpy", 1.0F, y, y, y);
  fake.sticky = CUDA_ERROR_ILLEGAL_ADDRESS;
  CHECK_MENTIONS(runtime.health().problem, "In flight: blas.axpy. Not counting",
                 "may be long done: blas.saxpy.");
  fake.sticky = CUDA_SUCCESS;
}

}  // namespace
}  // namespace kerndock::test
