// This is built twice: with the processor's own switch, and with the portable one.

#include <atomic>
#include <csignal>
#include <thread>

#include "backend/cpu/fiber.hpp"
#include "backend/cpu/stacks.hpp"
#include "support/checks.hpp"
#include "support/forks.hpp"

namespace kerndock::test {
namespace {

struct Counter {
  backend::Fiber* home = nullptr;
  backend::Fiber* self = nullptr;
  double step = 0;
  double total = 0;
};

void count_for_ever(void* context) {
  Counter& counter = *static_cast<Counter*>(context);
  for (double total = 0;;) {
    counter.total = total += counter.step;
    kerndock_switch_fiber(&counter.self, counter.home, 7);
  }
}

TEST_CASE("fibers take turns, and each keeps its own variables") {
  const backend::Stacks stacks(2);
  std::array<Counter, 2> counters{{{.step = 1}, {.step = 0.25}}};
  for (int i = 0; i < 2; ++i) {
    counters[i].self = backend::make_fiber(stacks[i], count_for_ever, &counters[i]);
  }
  for (int round = 0; round < 100; ++round) {
    for (Counter& counter : counters) {
      CHECK(kerndock_switch_fiber(&counter.home, counter.self, 0) == 7);
    }
  }
  CHECK(counters[0].total == 100);
  CHECK(counters[1].total == 25);
}

TEST_CASE("the byte below each stack can't be touched") {
  const backend::Stacks stacks(3);
  for (std::size_t i = 0; i < stacks.size(); ++i) {
    stacks[i].front() = std::byte{1};
    const int status = status_of_child([&] {
      std::signal(SIGSEGV, SIG_DFL);
      static_cast<volatile std::byte*>(stacks[i].data())[-1] = std::byte{1};
      return 0;
    });
    CHECK((WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV));
  }
}

TEST_CASE("no more stacks are out at once than the pool's limit") {
  backend::StackPool pool(64);
  std::atomic<std::size_t> out = 0;
  std::atomic<int> over_the_limit = 0;
  std::vector<std::jthread> threads;
  for (const std::size_t count : {8, 24, 32, 40, 64}) {
    threads.emplace_back([&, count] {
      for (int i = 0; i < 50; ++i) {
        const backend::StackPool::Loan loan = pool.borrow(count);
        if ((out += loan->size()) > 64 || loan->size() < count) ++over_the_limit;
        std::this_thread::yield();
        out -= loan->size();
      }
    });
  }
  threads.clear();
  CHECK(over_the_limit == 0);
}

}  // namespace
}  // namespace kerndock::test
