#include "last_words.hpp"

#include <algorithm>
#include <charconv>
#include <initializer_list>
#include <string_view>

#include "backend/device_fault.hpp"
#include "base/child.hpp"

namespace kerndock::worker {
namespace {

/// A signal handler may call it.
void say(LastWords& words, LastWords::Kind kind, std::initializer_list<std::string_view> pieces) {
  std::size_t length = 0;
  for (const std::string_view piece : pieces) {
    length += piece.copy(&words.text[length], words.text.size() - 1 - length);
  }
  words.text[length] = '\0';
  words.kind = kind;
}

}  // namespace

void leave_word_of_crashes(Board& board) {
  Child::on_crash([&board](const char* cause, const void* address) {
    std::array<char, 16> digits{};
    const char* end =
        std::to_chars(digits.begin(), digits.end(), reinterpret_cast<std::uintptr_t>(address), 16)
            .ptr;
    const std::string_view where(digits.data(), address != nullptr ? end : digits.data());
    say(board.last_words, LastWords::Kind::signal, {cause, where.empty() ? "" : " at 0x", where});
  });
}

void leave_for(const std::exception& error, Board& board) noexcept {
  if (const auto* fault = dynamic_cast<const backend::DeviceFault*>(&error)) {
    say(board.last_words, LastWords::Kind::fault, {fault->cause});
  } else {
    const auto* ours = dynamic_cast<const Error*>(&error);
    board.last_words.code =
        static_cast<std::uint32_t>(ours != nullptr ? ours->code() : Code::kernel_failed);
    say(board.last_words, LastWords::Kind::error, {error.what()});
  }
  Child::leave();
}

}  // namespace kerndock::worker
