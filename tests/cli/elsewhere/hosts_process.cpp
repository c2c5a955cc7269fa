// The host's threads, signals, forks and callbacks, which are not ours to change.

#include <sched.h>
#include <sys/resource.h>

#include <atomic>
#include <cfenv>
#include <csignal>
#include <future>
#include <optional>
#include <thread>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "base/fork.hpp"
#include "base/worker_pool.hpp"
#include "cli/elsewhere/hosts.hpp"

namespace kerndock::test {
namespace {

using Floats = std::vector<float>;

/// Calls `visit` on each of two threads of a pool, at once.
void on_both_threads(WorkerPool& pool, const std::function<void()>& visit) {
  std::atomic<int> arrived{0};
  pool.run(2, [&](std::size_t /*index*/) {
    for (++arrived; arrived < 2;) std::this_thread::yield();
    visit();
  });
}

TEST_CASE_FIXTURE(Hosting,
                  "a kernel's arithmetic is the same in any mode, which the caller keeps") {
  const Runtime runtime(config());
  Floats x(1 << 20, 1e-39F);
  Floats y = x;
  x[0] = 1;
  y[0] = 0x1p-30F;
  Floats out(x.size());
  Floats scaled(1);
  std::thread([&] {
    std::fesetround(FE_UPWARD);
#ifdef __x86_64__
    _mm_setcsr(_mm_getcsr() | 0x8040);  // Flush to zero, as an audio thread does.
#endif
    runtime.dispatch("saxpy", 1.0F, x, y, out);
    runtime.dispatch("saxpy", 0x1p-130, Floats{1}, Floats{0}, scaled);
    CHECK(std::fegetround() == FE_UPWARD);
  }).join();
  CHECK(scaled[0] == 0x1p-130F);
  CHECK(out[0] == 1);
  CHECK(std::count(out.begin(), out.end(), 2 * x[1]) == std::ssize(out) - 1);
}

TEST_CASE_FIXTURE(Hosting, "a plugin that is larger than the host's files may be is an error") {
  write("mine.so", built(1));
  CHECK(holds_in_child([&] {
    const rlimit small{1000, 1000};
    ::setrlimit(RLIMIT_FSIZE, &small);
    try {
      ask(Runtime(config({"mine.so"})));
    } catch (const Error& error) {
      return contains(error.what(), "File too large");
    }
    return false;
  }));
}

TEST_CASE("our threads take none of the process's signals, and not their first caller's one core") {
  cpu_set_t all;
  ::sched_getaffinity(0, sizeof all, &all);
  CHECK(holds_in_child([&] {
    WorkerPool pool(2);
    cpu_set_t one{};
    CPU_SET(::sched_getcpu(), &one);
    ::sched_setaffinity(0, sizeof one, &one);
    bool holds = false;
    on_both_threads(pool, [&, caller = std::this_thread::get_id()] {
      if (std::this_thread::get_id() == caller) return;
      sigset_t blocked;
      cpu_set_t cores;
      ::pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
      ::sched_getaffinity(0, sizeof cores, &cores);
      holds = ::sigismember(&blocked, SIGTERM) == 1 && ::sigismember(&blocked, SIGSEGV) == 0 &&
              CPU_EQUAL(&cores, &all);
    });
    return holds;
  }));
}

TEST_CASE("a mutex excludes, and a child is told if its holder was lost") {
  ForkSafeMutex mutex;
  int count = 0;
  {
    std::vector<std::jthread> threads;
    for (int i = 0; i < 4; ++i) {
      threads.emplace_back([&] {
        for (int turn = 0; turn < 20'000; ++turn) {
          const std::lock_guard lock(mutex);
          ++count;
        }
      });
    }
  }
  CHECK(count == 80'000);
  CHECK(holds_in_child([&] { return mutex.lock_unless_abandoned(); }));
  const std::lock_guard lock(mutex);
  CHECK(holds_in_child([&] { return !mutex.lock_unless_abandoned(); }));
}

TEST_CASE_FIXTURE(
    Hosting, "a child that is forked in the midst of a load gets errors, and can start afresh") {
  write("p/mine.so", built(1));
  std::promise<void> inside;
  std::promise<void> forked;
  Config settings = config({"p"});
  settings.log_level = "info";
  settings.log_sink = [&, parent = ::getpid()](std::string_view /*level*/,
                                               std::string_view /*text*/) {
    if (::getpid() != parent) return;
    inside.set_value();
    forked.get_future().wait();
  };
  const Runtime runtime(settings);
  Stream stream = runtime.stream();
  std::vector<int> out(1);
  const std::jthread loading([&] { stream.dispatch("answer", out); });
  inside.get_future().wait();

  const auto is_refused = [](const auto& use) {
    return holds_in_child([&] { return contains(error_of(use).what(), "make a new Runtime"); });
  };
  CHECK(is_refused([&] { stream.dispatch("answer", out); }));
  CHECK(is_refused([&] { ask(runtime); }));
  write("p/mine.so", built(2));
  CHECK(holds_in_child([&] { return runtime.reload().replaced.size() == 1 && ask(runtime) == 2; }));
  CHECK(holds_in_child([&] { return ask(Runtime(config({"p"}))) == 2; }));
  forked.set_value();
}

TEST_CASE_FIXTURE(Hosting, "a sink that uses its runtime is refused what would wait for the sink") {
  write("p/mine.so", built(1));
  std::optional<Runtime> runtime;
  int calls = 0;
  Config settings = config({"p"});
  settings.log_level = "info";
  settings.log_sink = [&](std::string_view /*level*/, std::string_view message) {
    if (!contains(message, "loaded")) return;
    ++calls;
    std::vector<int> out(1);
    CHECK_REFUSED(ask(*runtime), bad_argument, "in the midst of another dispatch");
    CHECK_REFUSED(runtime->stream().dispatch("answer", out), bad_argument, "a log_sink can't load");
    CHECK_REFUSED(runtime->reload(), bad_argument, "a log_sink can't reload");
    CHECK(runtime->kernel("answer").name() == "mine.answer");
    CHECK(ask(Runtime(config({"p"}))) == 1);
  };
  CHECK(ask(runtime.emplace(settings)) == 1);
  CHECK(calls == 1);
}

TEST_CASE_FIXTURE(Hosting,
                  "the host stops a long kernel between its blocks, and the runtime goes on") {
  const Runtime runtime(config());
  // Whole, it would take hours.
  const Kernel spin = runtime
                          .add_source(
                              "plugin.name = 's'\nkernels.k = { source = 'k.cu', params = ['i32 "
                              "n'], grid = 'n', block = 1 }",
                              {{"k.cu",
                                "__global__ void k(int) { volatile double x = 1; double y = x; for "
                                "(int i = 0; i < 100000; ++i) y = y * 1.01 + 1e-9; x = y; }"}})
                          .at(0);
  runtime.dispatch(spin, 1);
  static std::atomic<int> asked;
  set_interruption_check([] { return ++asked == 3; });
  CHECK_REFUSED(runtime.dispatch(spin, 2'000'000'000), interrupted, "interrupted");
  set_interruption_check(nullptr);
  CHECK_NOTHROW(runtime.dispatch(spin, 3));
}

TEST_CASE_FIXTURE(Hosting,
                  "a callback can neither unload the code that runs, nor wait for its graph") {
  static std::function<void()> callback;
  const Runtime runtime(config());
  Stream stream = runtime.stream();
  const Buffer<int> out = stream.allocate<int>(1);
  const auto during = [&](const std::function<void()>& call, std::function<void()> inside) {
    callback = std::move(inside);
    set_interruption_check([] {
      if (callback) std::exchange(callback, nullptr)();
      return false;
    });
    while (callback) call();
    set_interruption_check(nullptr);
  };
  add(runtime, "5");
  stream.dispatch("answer", out);
  during([&] { stream.dispatch("answer", out); },
         [&] {
           std::thread([&] { add(runtime, "6"); }).join();
           CHECK_REFUSED(stream.dispatch("answer", out), bad_argument, "in the midst");
         });
  CHECK(stream.download(out)[0] == 5);
  Graph graph = stream.record([&] { stream.dispatch("answer", out); });
  during([&] { stream.replay(graph); },
         [&] { CHECK_REFUSED(graph.set(0, arg("out", out)), bad_argument, "is in use"); });
}

}  // namespace
}  // namespace kerndock::test
