#pragma once

// Whole messages through a board's rings, for either end.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "backend/worker/board.hpp"

namespace kerndock::backend::worker {

/// One thread at a time may use it. It keeps its own counts, and throws `io` if the other end's
/// make no sense.
class Link {
 public:
  /// Returns true once its argument does, or false if that never will.
  using Wait = std::function<bool(const std::function<bool()>&)>;

  /// `theirs` is rung when the other end has something new to read, or room to write.
  Link(Ring& out, Ring& in, Bell& theirs, Wait wait)
      : out_(out), in_(in), theirs_(theirs), wait_(std::move(wait)) {}

  // These two return false if a wait does.
  bool send(std::string_view message);
  /// Throws for one of more than `limit` bytes.
  bool receive(std::string& message, std::size_t limit);

  /// Whether `send` would not wait, or has all the room that there is.
  [[nodiscard]] bool has_room_for(std::size_t bytes);
  [[nodiscard]] bool has_message() const { return in_.written != read_; }

 private:
  /// It asks the other end only if what is known is less than `wanted`.
  std::size_t room(std::size_t wanted);
  bool write(std::string_view bytes);
  bool read(char* bytes, std::size_t count);
  void publish();

  Ring& out_;
  Ring& in_;
  Bell& theirs_;
  Wait wait_;
  std::uint64_t written_ = 0;
  std::uint64_t seen_read_ = 0;  ///< Of those.
  std::uint64_t read_ = 0;
  std::uint64_t seen_written_ = 0;
};

/// For a message that is kept for its memory's sake.
inline void forget_if_long(std::string& message) {
  if (message.capacity() <= Ring::size) return;
  message.clear();
  message.shrink_to_fit();
}

}  // namespace kerndock::backend::worker
