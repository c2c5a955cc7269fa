// What the host makes of the evidence that only a GPU's worker leaves.

#include "backend/worker/blame.hpp"

#include "support/checks.hpp"

namespace kerndock::test {
namespace {

namespace worker = backend::worker;
using ErrandKind = worker::Errand::Kind;

worker::Errand errand_for(std::string kernel, std::uint64_t queue,
                          ErrandKind kind = ErrandKind::launch) {
  worker::Errand errand = worker::Errand::doing(kind, std::move(kernel));
  errand.queue = queue;
  return errand;
}

/// Of a worker that had begun them all.
worker::Failure blame_among(const std::deque<worker::Errand>& unfinished, bool is_exact,
                            worker::LastWords::Kind said = worker::LastWords::Kind::fault) {
  return worker::blame({.plugin = "p",
                        .finished = 10,
                        .unfinished = unfinished,
                        .is_exact = is_exact,
                        .begun = 10 + unfinished.size(),
                        .last_words = {.kind = said, .code = 0, .text = {"an illegal address"}}});
}

TEST_CASE("inexact blame names a kernel, or a stream, only if all that may have run agree") {
  const std::deque streams{errand_for("p.a", 1), errand_for("p.a", 2)};
  CHECK(blame_among(streams, true).queue == 1);
  CHECK(blame_among(streams, false).queue == 0);
  CHECK(blame_among(streams, false).kernel == "p.a");

  const std::deque kernels{errand_for("p.a", 1), errand_for("p.b", 1)};
  CHECK(blame_among(kernels, true).kernel == "p.a");
  const worker::Failure either = blame_among(kernels, false);
  CHECK(either.kernel.empty());
  CHECK(either.queue == 1);
  CHECK_MENTIONS(either.message, "one of p.a or p.b", "an illegal address");
}

TEST_CASE("no more than 32 calls are suspects") {
  std::deque calls(32, errand_for("p.a", 1));
  calls.push_back(errand_for("p.b", 2));
  CHECK(blame_among(calls, false).kernel == "p.a");
  calls.pop_front();
  CHECK(blame_among(calls, false).kernel.empty());
}

TEST_CASE("a host function that is ahead of its kernel is blamed for a signal, and not a fault") {
  const std::deque calls{errand_for("p.inner", 1), errand_for("p.host", 1, ErrandKind::resumed)};
  CHECK(blame_among(calls, true, worker::LastWords::Kind::fault).kernel == "p.inner");
  CHECK(blame_among(calls, true, worker::LastWords::Kind::signal).kernel == "p.host");
}

}  // namespace
}  // namespace kerndock::test
