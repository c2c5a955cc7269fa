#include "backend/worker/link.hpp"

#include <algorithm>
#include <cstring>

#include "base/fail.hpp"

namespace kerndock::backend::worker {
namespace {

/// Each message follows this.
using Length = std::uint64_t;

void check_fits_ring(std::uint64_t waiting) {
  if (waiting > Ring::size) fail(Code::io, "the memory that it shares has been overwritten");
}

}  // namespace

std::size_t Link::room(std::size_t wanted) {
  if (Ring::size - (written_ - seen_read_) < wanted) {
    const std::uint64_t read = out_.read;
    check_fits_ring(written_ - read);
    seen_read_ = read;
  }
  return Ring::size - (written_ - seen_read_);
}

bool Link::has_room_for(std::size_t bytes) {
  const std::size_t wanted = std::min(sizeof(Length) + bytes, Ring::size);
  return room(wanted) >= wanted;
}

void Link::publish() {
  out_.written.store(written_, std::memory_order_release);
  theirs_.ring();
}

bool Link::write(std::string_view bytes) {
  while (!bytes.empty()) {
    if (room(1) == 0) {
      publish();
      if (!wait_([this] { return room(1) != 0; })) return false;
    }
    const std::size_t at = written_ % Ring::size;
    const std::size_t count = std::min({bytes.size(), room(1), Ring::size - at});
    std::memcpy(&out_.bytes[at], bytes.data(), count);
    bytes.remove_prefix(count);
    written_ += count;
  }
  return true;
}

bool Link::send(std::string_view message) {
  const Length length = message.size();
  if (!write({reinterpret_cast<const char*>(&length), sizeof length}) || !write(message)) {
    return false;
  }
  publish();
  return true;
}

bool Link::read(char* bytes, std::size_t count) {
  while (count != 0) {
    if (seen_written_ == read_) {
      if (!has_message()) {
        in_.read.store(read_, std::memory_order_release);
        theirs_.ring();
        if (!wait_([this] { return has_message(); })) return false;
      }
      const std::uint64_t written = in_.written;
      check_fits_ring(written - read_);
      seen_written_ = written;
    }
    const std::size_t at = read_ % Ring::size;
    const std::size_t piece = std::min({count, seen_written_ - read_, Ring::size - at});
    std::memcpy(bytes, &in_.bytes[at], piece);
    bytes += piece;
    count -= piece;
    read_ += piece;
  }
  return true;
}

bool Link::receive(std::string& message, std::size_t limit) {
  Length length = 0;
  if (!read(reinterpret_cast<char*>(&length), sizeof length)) return false;
  if (length > limit) fail(Code::io, "a message has {} bytes, but the limit is {}", length, limit);
  message.resize(length);
  if (!read(message.data(), length)) return false;
  in_.read.store(read_, std::memory_order_release);
  return true;
}

}  // namespace kerndock::backend::worker
