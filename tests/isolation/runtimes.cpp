// Buffers and events that pass between a runtime that isolates and another.

#include "isolation/isolating.hpp"

namespace kerndock::test {
namespace {

constexpr std::int64_t a_while = 100'000'000;

struct BesidePlain : Isolating {
  Isolating plain{isolate_nothing};
};

TEST_CASE_FIXTURE(BesidePlain, "each runtime waits for the other's work on a buffer") {
  Isolating second;
  for (Isolating* other : {&plain, &second}) {
    for (const Buffer<float>& x : {filled(0, 1), other->filled(0, 1)}) {
      stream.dispatch("linger", a_while, x);
      other->stream.dispatch("saxpy", 2, x, x, x);
      stream.dispatch("bump", x);
      other->stream.dispatch("bump", x);
      CHECK(stream.download(x) == Floats{5});
      stream.dispatch("linger", a_while, x);
      CHECK(other->stream.download(x) == Floats{1});
      stream.dispatch("linger", a_while, x);
    }
  }
}

TEST_CASE_FIXTURE(BesidePlain, "a runtime that isolates nothing is refused what is lost") {
  const auto x = filled(1);
  CHECK(plain.stream.download(x) == Floats(3, 1));
  stream.dispatch("stray", x);
  for (int attempt = 0; attempt < 2; ++attempt) {
    CHECK_BLAMES(plain.stream.download(x), data_lost, "faulty.stray", "download: the buffer");
    CHECK_BLAMES(plain.stream.dispatch("bump", x), data_lost, "faulty.stray", "bump: x");
  }
  CHECK_BLAMES(stream.synchronize(), kernel_failed, "faulty.stray", "");
  stream.fill(x, 2.0F);
  CHECK(plain.stream.download(x) == Floats(3, 2));
}

TEST_CASE_FIXTURE(BesidePlain, "each can wait for the other's events, but not time from them") {
  const auto seen = stream.allocate_pinned<float>(1);
  seen[0] = 0;
  stream.dispatch("linger", a_while, seen.buffer());
  plain.stream.wait(stream.event());
  plain.stream.synchronize();
  CHECK(seen[0] == 1);

  const auto theirs = plain.stream.allocate_pinned<float>(1);
  theirs[0] = 0;
  plain.stream.dispatch("linger", a_while, theirs.buffer());
  stream.wait(plain.stream.event());
  stream.synchronize();
  CHECK(theirs[0] == 1);

  CHECK_REFUSED(stream.event().since(plain.stream.event()), bad_argument, "isolates");
  CHECK_REFUSED(plain.stream.event().since(stream.event()), bad_argument, "isolates");
  stream.dispatch("stray", filled(0));
  CHECK_BLAMES(plain.stream.wait(stream.event()), kernel_failed, "faulty.stray", "");
}

}  // namespace
}  // namespace kerndock::test
