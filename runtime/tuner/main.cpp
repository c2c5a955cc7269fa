// The program in which a search's candidates run, so that the search outlives them.

#include <cstdio>
#include <exception>
#include <tuple>

#include "base/child.hpp"
#include "base/messages.hpp"
#include "trials.hpp"

namespace kerndock::tuner {
namespace {

void serve(const Descriptor& socket) {
  const StillWanted always = [] { return true; };
  const auto tell = [&](const tuning::News& news) {
    send_message(socket, wire::pack(news), always);
  };
  try {
    std::optional<std::string> message = receive_message(socket, always);
    if (!message) return;
    if (wire::Reader(*message).take<std::uint32_t>() != tuning::trial_protocol) {
      fail(Code::unsupported, "it is of another version of Kerndock; restart the host");
    }
    Trials trials(wire::unpack<tuning::Setup>(*message), tell);
    while ((message = receive_message(socket, always))) {
      tell(trials.answer(wire::unpack<tuning::Request>(*message)));
    }
    Child::leave();  // The device may be past tidying up.
  } catch (const std::bad_alloc&) {
    tell({tuning::News::Kind::broken, "the host has no room for the trials' buffers"});
  } catch (const std::exception& error) {
    tell({tuning::News::Kind::broken, text("the trials can't be run: {}", error.what())});
  }
}

}  // namespace
}  // namespace kerndock::tuner

int main(int count, char** words) try {
  const std::optional<kerndock::Descriptor> socket =
      kerndock::Child::attend({words, words + count});
  if (!socket) {
    std::fputs("kerndock-tuner is started by Kerndock itself, to tune a kernel\n", stderr);
    return 2;
  }
  // A kernel that prints would do so in every run.
  std::ignore = std::freopen("/dev/null", "w", stdout);
  kerndock::tuner::serve(*socket);
  kerndock::Child::leave();
} catch (const std::exception& error) {
  std::fprintf(stderr, "kerndock-tuner: %s\n", error.what());
  return 1;
}
