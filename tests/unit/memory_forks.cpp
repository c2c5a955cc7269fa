// A forked child, whose parent had a thread inside a pool.

#include <latch>
#include <optional>
#include <thread>

#include "backend/backends.hpp"
#include "memory/scratch.hpp"
#include "support/checks.hpp"
#include "support/forks.hpp"

namespace kerndock::test {
namespace {

TEST_CASE("a child gets an error from a lock that was held at the fork, and can still clean up") {
  const auto pool =
      std::make_shared<memory::Pool>(backend::open_device("cpu", Log(LogLevel::off)), 0);
  const auto timeline = std::make_shared<memory::Timeline>(pool, pool->device().make_queue(0),
                                                           memory::Timeline::Owner::runtime);
  std::optional<memory::ScratchStack> scratch(*timeline);
  CHECK(memory::ScratchStack::Frame(*scratch, 100).data() != nullptr);

  std::latch is_inside(1);
  std::latch has_forked(1);
  pool->add_keeper(&is_inside, [&] {
    is_inside.count_down();
    has_forked.wait();
  });
  const std::jthread trimming([&] { pool->trim(); });
  is_inside.wait();
  CHECK(holds_in_child([&] {
    const bool says_so = contains(error_of([&] { pool->trim(); }).what(), "fork");
    scratch.reset();
    timeline->close();
    return says_so;
  }));
  has_forked.count_down();
}

}  // namespace
}  // namespace kerndock::test
