// The bookkeeping of memory that workers share, against a model that has a flag for each byte.

#include <algorithm>
#include <array>
#include <memory>
#include <random>
#include <thread>

#include "backend/worker/free_ranges.hpp"
#include "backend/worker/link.hpp"
#include "support/checks.hpp"

namespace kerndock::test {
namespace {

TEST_CASE("free ranges never lend a byte twice, and refuse only when no run is long enough") {
  std::array<std::byte, 500> memory{};
  std::string is_free(memory.size(), 'y');
  backend::worker::FreeRanges ranges;
  ranges.give(memory.data(), memory.size());
  std::vector<std::pair<std::size_t, std::size_t>> lent;
  std::mt19937 random(1);
  const auto give_back = [&](std::size_t which) {
    const auto [start, count] = lent[which];
    ranges.give(&memory.at(start), count);
    is_free.replace(start, count, count, 'y');
    lent.erase(lent.begin() + static_cast<std::ptrdiff_t>(which));
  };
  for (int step = 0; step < 5000; ++step) {
    const std::size_t count = 1 + random() % 40;
    const std::byte* taken = ranges.take(count);
    REQUIRE((taken != nullptr) == contains(is_free, std::string(count, 'y')));
    if (taken != nullptr) {
      const std::size_t start = lent.emplace_back(taken - memory.data(), count).first;
      REQUIRE(is_free.substr(start, count) == std::string(count, 'y'));
      is_free.replace(start, count, count, 'n');
    }
    if (random() % 4 != 0) give_back(random() % lent.size());
  }
  while (!lent.empty()) give_back(0);
  CHECK(ranges.take_whole(memory.data(), memory.size()));
}

TEST_CASE("messages of any length cross a link whole and in order") {
  using namespace backend::worker;
  const auto board = std::make_unique<Board>();
  const auto spin = [](const std::function<bool()>& is_ready) {
    while (!is_ready()) std::this_thread::yield();
    return true;
  };
  const auto message_for = [](std::size_t number) {
    std::string bytes(number % 7 == 0 ? number * 10'007 : number, '\0');
    std::ranges::generate(bytes,
                          [next = number]() mutable { return static_cast<char>(next++ % 251); });
    return bytes;
  };
  constexpr std::size_t count = 100;
  const std::jthread sender([&] {
    Link link(board->requests, board->news, board->for_worker, spin);
    for (std::size_t number = 0; number < count; ++number) link.send(message_for(number));
  });
  Link link(board->news, board->requests, board->for_host, spin);
  std::string message;
  for (std::size_t number = 0; number < count; ++number) {
    CHECK((link.receive(message, SIZE_MAX) && message == message_for(number)));
  }
}

}  // namespace
}  // namespace kerndock::test
