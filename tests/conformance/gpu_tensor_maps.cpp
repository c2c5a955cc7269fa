// Tensor maps that are made of ordinary buffers. These need a GPU of sm_90.

#include "conformance/other_library.hpp"

namespace kerndock::test {
namespace {

std::vector<Half> halves(std::size_t count) {
  std::vector<Half> values;
  for (std::size_t i = 0; i < count; ++i) values.emplace_back(static_cast<double>(i % 2039));
  return values;
}

/// Of `halves`, from `offset` on.
Floats transposed(int offset, int m, int k, int pitch) {
  Floats values;
  for (int i = 0; i < m * k; ++i) {
    values.push_back(static_cast<float>((offset + i % m * pitch + i / m) % 2039));
  }
  return values;
}

TEST_CASE_FIXTURE(OnDevice, "a kernel loads tiles of any rows that the hardware can address") {
  const std::vector<Half> values = halves(1 << 16);
  const Buffer<Half> whole = stream.upload(values);
  for (const auto& [offset, m, k, pitch] : {std::array{0, 64, 128, 128},
                                            {8, 45, 72, 72},
                                            {24, 33, 67, 200},
                                            {0, 1, 5, 5},
                                            {0, 3, 16, 0}}) {
    const Buffer<float> out = stream.allocate<float>({k, m});
    stream.dispatch("transpose_tiles", whole.slice(offset, 30'000).strided({m, k}, {pitch, 1}),
                    out);
    CHECK((stream.download(out) == transposed(offset, m, k, pitch)));
  }
  for (int turn = 0; turn < 3; ++turn) {
    Floats out(std::size_t{40} * 24);
    stream.dispatch("transpose_tiles", view(std::span(values).subspan(turn), {40, 24}, {32, 1}),
                    out);
    CHECK((out == transposed(turn, 40, 24, 32)));
  }
}

TEST_CASE_FIXTURE(OnDevice, "a struct's tensor map stores to its own elements, and to no others") {
  const Buffer<float> x = stream.upload(counting<float>(800));
  const Buffer<float> out = stream.upload(Floats(800, -1));
  const auto scale = [&](int cols) {
    stream.dispatch("scale_tiles", 2, x.strided({19, cols}, {40, 1}),
                    out.strided({19, cols}, {40, 1}));
  };
  scale(36);
  Floats expected(800, -1);
  for (int i = 0; i < 19 * 40; ++i) {
    if (i % 40 < 36) expected[i] = static_cast<float>(2 * i);
  }
  CHECK((stream.download(out) == expected));
  CHECK_REFUSED(scale(35), bad_argument, "out is a tensor map", "a multiple of 16 bytes long");
}

TEST_CASE_FIXTURE(OnDevice, "tensor maps give a graph its edges, and follow its buffers") {
  const auto matrix = [&](float value) {
    return stream.upload(Floats(160, value)).reshape({5, 32});
  };
  const Buffer<float> x = matrix(1);
  const Buffer<float> middle = matrix(0);
  const Buffer<float> out = matrix(0);
  Graph graph = stream.record([&] {
    stream.dispatch("scale_tiles", 2, x, middle);
    stream.dispatch("scale_tiles", 3, x, stream.allocate<float>({5, 32}));
    stream.dispatch("scale_tiles", 5, middle, out);
  });
  CHECK(graph.dependencies(1).empty());
  CHECK(graph.dependencies(2) == std::vector<std::size_t>{0});
  const auto replayed = [&] {
    stream.replay(graph);
    return stream.download(out);
  };
  CHECK(replayed() == Floats(160, 10));
  graph.replace(x, matrix(7));
  CHECK(replayed() == Floats(160, 70));
  graph.set(2, arg("gain", 1.0F));
  CHECK_REFUSED(graph.set(2, arg("x", stream.allocate<float>(161).slice(1, 160).reshape({5, 32}))),
                bad_argument, "x must be aligned to 16 bytes");
  CHECK(replayed() == Floats(160, 14));
}

TEST_CASE_FIXTURE(WithTheirStream, "their graph has its own textures and tensor maps" *
                                       doctest::skip(is_isolated())) {
  Stream adopted = runtime.adopt_stream(theirs);
  const Buffer<float> image = adopted.allocate<float>({8, 7});
  const Buffer<float> a = adopted.allocate<float>({8, 7});
  const Buffer<float> b = adopted.allocate<float>({2, 7, 4});
  const Buffer<float> out = adopted.allocate<float>({14, 4});
  void* graph = capture([&] {
    adopted.dispatch("texels", image, a);
    adopted.dispatch("subtract_volumes", a.reshape({2, 7, 4}), nullptr, b);
    adopted.dispatch("scale_tiles", 2, b, out);
  });
  for (const float value : {3.0F, 4.0F}) {
    adopted.synchronize();
    runtime.trim_memory();
    adopted.upload(counting<float>(56, value), image);
    call_driver("cuGraphLaunch", graph, theirs);
    CHECK(adopted.download(out).back() == 2 * (value + 55));
  }
  call_driver("cuGraphExecDestroy", graph);
}

}  // namespace
}  // namespace kerndock::test
