#include "base/messages.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>

#include "base/interruption.hpp"
#include "base/wire.hpp"

namespace kerndock {
namespace {

/// Calls `move`, which doesn't wait, until it has moved `count` bytes.
bool move_bytes(const Descriptor& socket, short event, std::size_t count,
                const std::function<ssize_t(std::size_t done)>& move,
                const StillWanted& is_wanted) {
  for (std::size_t done = 0; done < count;) {
    pollfd ready{socket.number(), event, 0};
    if (::poll(&ready, 1, interruption_period.count()) <= 0) {
      if (!is_wanted()) return false;
      continue;
    }
    const ssize_t moved = move(done);
    if (moved == 0 || (moved < 0 && errno != EAGAIN && errno != EINTR)) return false;
    done += std::max<ssize_t>(moved, 0);
  }
  return true;
}

bool send_bytes(const Descriptor& socket, std::string_view bytes, const StillWanted& is_wanted) {
  const auto send = [&](std::size_t done) {
    return ::send(socket.number(), &bytes[done], bytes.size() - done, MSG_NOSIGNAL | MSG_DONTWAIT);
  };
  return move_bytes(socket, POLLOUT, bytes.size(), send, is_wanted);
}

std::optional<std::string> receive_bytes(const Descriptor& socket, std::size_t count,
                                         const StillWanted& is_wanted) {
  constexpr std::size_t most_at_once = 1 << 20;
  std::string bytes;
  const auto receive = [&](std::size_t done) {
    bytes.resize(std::min(count, done + most_at_once));
    return ::recv(socket.number(), &bytes[done], bytes.size() - done, MSG_DONTWAIT);
  };
  if (!move_bytes(socket, POLLIN, count, receive, is_wanted)) return std::nullopt;
  return bytes;
}

}  // namespace

bool send_message(const Descriptor& socket, std::string_view message,
                  const StillWanted& is_wanted) {
  return send_bytes(socket, wire::pack(std::uint64_t{message.size()}), is_wanted) &&
         send_bytes(socket, message, is_wanted);
}

std::optional<std::string> receive_message(const Descriptor& socket, const StillWanted& is_wanted) {
  const auto length = receive_bytes(socket, sizeof(std::uint64_t), is_wanted);
  if (!length) return std::nullopt;
  return receive_bytes(socket, wire::unpack<std::uint64_t>(*length), is_wanted);
}

}  // namespace kerndock
