#include "fuzz/news.hpp"

#include <algorithm>
#include <array>
#include <memory>

#include "backend/worker/answers.hpp"
#include "backend/worker/link.hpp"
#include "command/sent_call.hpp"
#include "fuzz/parsers.hpp"

namespace kerndock::test {
namespace {

namespace worker = backend::worker;

void read_call(std::string_view bytes) {
  const command::ReceivedCall call(bytes);
  const std::string_view memory = call.host_memory();
  for (const Argument& argument : call.arguments()) {
    if (argument.kind != Argument::Kind::host) continue;
    const std::size_t offset = static_cast<const char*>(argument.data) - memory.data();
    const std::size_t reach =
        argument.layout != nullptr ? argument.layout->reach() : argument.count;
    expect(offset <= memory.size() && reach * argument.type.size <= memory.size() - offset,
           "the host's arrays lie in the message");
  }
}

/// A count of the bytes that are said to have been written, and then those.
void read_ring(std::string_view bytes) {
  const auto board = std::make_unique<worker::Board>();
  wire::Reader reader(bytes);
  board->news.written = reader.take<std::uint64_t>();
  reader.left().copy(board->news.bytes.data(), worker::Ring::size);
  worker::Link link(board->requests, board->news, board->for_worker,
                    [](const auto& is_ready) { return is_ready(); });
  std::size_t received = 0;
  for (std::string message; link.receive(message, 1 << 20);) received += message.size();
  expect(received <= board->news.written, "no more is read than was written");
}

}  // namespace

void read_news(std::string_view bytes) {
  const std::string_view rest = bytes.substr(std::min<std::size_t>(bytes.size(), 1));
  if (bytes.starts_with('l')) std::ignore = worker::read_loaded(rest);
  if (bytes.starts_with('f')) std::ignore = worker::read_found(rest);
  if (bytes.starts_with('d')) read_call(rest);
  if (bytes.starts_with('r')) read_ring(rest);
}

std::vector<std::string> news_seeds() {
  const image::Image image{image::ImageKind::cubin,   "k.cu", "sm_90", {}, "",
                           {{"k", {{8, 4}}, {16, 0}}}};
  std::array<float, 6> numbers{};
  const Layout layout({2, 2}, {3, 1});
  const int scalar = 7;
  Argument on_device = Argument::host(type_of<float>, numbers.data(), 6, false);
  on_device.kind = Argument::Kind::device;
  const std::array arguments{Argument::host(type_of<float>, numbers.data(), layout, true),
                             Argument::host(type_of<float>, &numbers[2], 4, false),
                             on_device,
                             Argument::null(),
                             detail::erase(arg("n", scalar)),
                             Argument::type_choice("T", type_of<char>)};
  const std::string messages = wire::pack(std::string("one"), std::string(), std::string("three"));
  return {'l' + wire::pack(worker::news::Loaded{image, true}),
          'f' + wire::pack(worker::news::Found{{.rules = {.block = {{32, 1, 1}}}}, {8, 4}, {0, 8}}),
          'd' + wire::pack(command::SentCall("k", {{4}, {8, 8}, 16}, arguments).message()),
          'r' + wire::pack(messages)};
}

}  // namespace kerndock::test
