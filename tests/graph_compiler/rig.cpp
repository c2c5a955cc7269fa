#include "graph_compiler/rig.hpp"

#include <algorithm>
#include <chrono>
#include <random>
#include <thread>

#include "backend/cuda/driver.hpp"
#include "base/text.hpp"

namespace kerndock::test {
namespace {

std::string unwanted_words;
std::string words_before;
PFN_cuLinkAddData_v6050 own_add_data = nullptr;

PFN_cuLinkAddData_v6050& drivers_add_data() {
  return const_cast<backend::cuda::Driver&>(backend::cuda::open_driver()).cuLinkAddData;
}

}  // namespace

Mutation::Mutation(std::string words, std::string after) {
  words_before = std::move(after);
  unwanted_words = std::move(words);
  own_add_data = drivers_add_data();
  drivers_add_data() = [](CUlinkState link, CUjitInputType type, void* data, std::size_t /*size*/,
                          const char* name, unsigned count, CUjit_option* options, void** values) {
    std::string rest;
    std::string_view last;
    for (const std::string_view line : split(static_cast<const char*>(data), '\n')) {
      if (!contains(line, unwanted_words) || !contains(last, words_before)) {
        rest.append(line).append("\n");
      }
      last = line;
    }
    return own_add_data(link, type, rest.data(), rest.size() + 1, name, count, options, values);
  };
}

Mutation::~Mutation() { drivers_add_data() = own_add_data; }

Config Rig::config() {
  set_up_driver();
  const auto keep = [this](std::string_view level, std::string_view message) {
    const std::lock_guard lock(mutex_);
    log_.push_back(text("{}: {}", level, message));
  };
  return {.device = "cuda",
          .plugin_paths = {KERNDOCK_CHAINS},
          .log_level = "info",
          .cache_folder = *this / "cache",
          .log_sink = keep};
}

void Rig::reset(unsigned seed) {
  std::vector<float> values(memory.size());
  std::minstd_rand random(seed);
  for (float& value : values) value = static_cast<float>(random() % 200'001) / 100'000 - 1;
  stream.upload(values, memory);
}

Bits Rig::bits() { return stream.download(memory.as<unsigned>()); }

Graph Rig::optimized(const Calls& calls) {
  Graph graph = stream.record([&] { calls(stream); });
  graph.optimize();
  return graph;
}

void Rig::check_same(const Graph& graph, const Calls& calls) {
  reset();
  const Bits before = bits();
  calls(stream);
  const Bits expected = bits();
  CHECK((expected != before));
  reset();
  stream.replay(graph);
  const Bits got = bits();
  const auto first_wrong = std::ranges::mismatch(got, expected).in1 - got.begin();
  CHECK_MESSAGE(first_wrong == std::ssize(got), graph.explain());
}

std::string Rig::check_optimized(std::size_t launches, const Calls& calls) {
  const Graph graph = optimized(calls);
  check_same(graph, calls);
  CHECK_MESSAGE(graph.launches() == launches, graph.explain());
  CHECK_MESSAGE(logged("warn: ") == 0, join(log_, "\n"));
  return graph.explain();
}

void Rig::replay_until(const Graph& graph, const std::string& words) {
  for (int i = 0; i < 6000 && !contains(graph.explain(), words); ++i) {
    if (i < 20) stream.replay(graph);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  CHECK_MENTIONS(graph.explain(), words);
}

std::size_t Rig::logged(std::string_view words) {
  const std::lock_guard lock(mutex_);
  return std::ranges::count_if(log_,
                               [&](const std::string& line) { return contains(line, words); });
}

}  // namespace kerndock::test
