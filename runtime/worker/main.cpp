// The program that runs an isolated plugin's code, for the host that starts it.

#include <cstdio>
#include <exception>

#include "base/child.hpp"
#include "base/shared_memory.hpp"
#include "last_words.hpp"
#include "server.hpp"

int main(int count, char** words) try {
  using namespace kerndock;
  using namespace kerndock::worker;
  std::optional<Descriptor> socket = Child::attend({words, words + count});
  if (!socket) {
    std::fputs("kerndock-worker is started by Kerndock itself, for plugins.isolate\n", stderr);
    return 2;
  }
  const std::shared_ptr<void> memory =
      map_shared_memory(receive_descriptor(*socket), sizeof(Board));
  // Or a plugin's fork that returned here would be a second worker, and run each call again.
  keep_from_forks(memory.get(), sizeof(Board));
  Board& board = *static_cast<Board*>(memory.get());
  leave_word_of_crashes(board);
  try {
    if (board.version != protocol_version) {
      fail(Code::unsupported, "it is of another version of Kerndock; restart the host");
    }
    serve(board, *socket);
  } catch (const std::exception& error) {
    leave_for(error, board);
  }
  Child::leave();
} catch (const std::exception& error) {
  std::fprintf(stderr, "kerndock-worker: %s\n", error.what());
  return 1;
}
