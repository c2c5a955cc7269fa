// The program in which a search's candidates run, so that the search outlives them.

#include <cstdio>
#include <exception>
#include <tuple>

#include "auditor.hpp"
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
    // The setup's images point into it.
    const std::optional<std::string> first = receive_message(socket, always);
    if (!first) return;
    if (wire::Reader(*first).take<std::uint32_t>() != tuning::trial_protocol) {
      fail(Code::unsupported, "it is of another version of Kerndock; restart the host");
    }
    const auto answer_all = [&](auto&& server) {
      while (const std::optional<std::string> message = receive_message(socket, always)) {
        tell(server.answer(wire::unpack<tuning::Request>(*message)));
      }
      Child::leave();  // The device may be past tidying up.
    };
    auto setup = wire::unpack<tuning::Setup>(*first);
    if (setup.is_audit) {
      answer_all(Auditor(std::move(setup)));
    } else {
      answer_all(Trials(std::move(setup), tell));
    }
  } catch (const std::bad_alloc&) {
    tell({tuning::News::Kind::broken, "the host has no room for the trials' buffers"});
  } catch (const std::exception& error) {
    tell({tuning::News::Kind::broken, error.what()});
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
