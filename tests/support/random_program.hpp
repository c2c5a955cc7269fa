#pragma once

// Seeded calls on overlapping slices of a few buffers, to run on several streams and as graphs.

#include <algorithm>
#include <random>
#include <span>
#include <vector>

#include "kerndock/kerndock.hpp"

namespace kerndock::test {

class RandomProgram {
 public:
  using Words = std::vector<unsigned>;
  static constexpr std::size_t buffer_count = 4;
  static constexpr std::size_t buffer_size = 512;

  /// `probe.mix` dawdles for up to `most_rounds`.
  RandomProgram(unsigned seed, unsigned most_rounds) {
    std::minstd_rand random(seed);
    const auto below = [&](std::size_t limit) { return static_cast<unsigned>(random() % limit); };
    while (calls_.size() < 60) {
      const unsigned count = 1 + below(160);
      const auto slice = [&] { return Slice{below(buffer_count), below(buffer_size - count)}; };
      const unsigned kind = below(10);
      const Call call{kind < 7 ? Kind::mix : static_cast<Kind>(kind - 6),
                      slice(),
                      slice(),
                      count,
                      below(1 << 30),
                      below(3) == 0 ? below(most_rounds) : 0,
                      below(4)};
      const unsigned distance = std::max(call.from.offset, call.into.offset) -
                                std::min(call.from.offset, call.into.offset);
      if (call.from.buffer != call.into.buffer || distance >= count) calls_.push_back(call);
    }
  }

  /// What the buffers hold in the end, by plain loops.
  [[nodiscard]] std::vector<Words> expected() const {
    std::vector<Words> buffers(buffer_count, Words(buffer_size, 1));
    for (const Call& call : calls_) {
      unsigned salt = call.salt;
      for (unsigned round = 0; round < call.rounds; ++round) {
        salt = (salt ^ salt >> 7) * 1664525 + 1;
      }
      for (unsigned i = 0; i < call.count; ++i) {
        const unsigned from = buffers[call.from.buffer][call.from.offset + i];
        unsigned& into = buffers[call.into.buffer][call.into.offset + i];
        if (call.kind == Kind::mix) into = into * 31 + from + salt;
        if (call.kind == Kind::copy) into = from;
        if (call.kind == Kind::fill) into = call.salt;
      }
    }
    return buffers;
  }

  struct How {
    /// How many calls in a row make a graph. With 0, each is queued by itself.
    std::size_t graph_size = 0;
    /// Wraps each slice anew, which hides from the runtime that streams share the memory.
    bool hide_sharing = false;
  };

  [[nodiscard]] std::vector<Words> run(const Runtime& runtime, How how) const {
    std::vector<Stream> streams;
    std::vector<Buffer<unsigned>> buffers;
    for (std::size_t i = 0; i < buffer_count; ++i) {
      buffers.push_back(streams.emplace_back(runtime.stream()).upload(Words(buffer_size, 1)));
      if (how.hide_sharing) streams.back().synchronize();
    }
    for (std::span rest(calls_); !rest.empty();) {
      const std::span some = rest.first(std::clamp<std::size_t>(how.graph_size, 1, rest.size()));
      rest = rest.subspan(some.size());
      Stream& stream = streams[some.front().stream];
      const auto give = [&] {
        for (const Call& call : some) call.give(runtime, stream, buffers, how.hide_sharing);
      };
      how.graph_size == 0 ? give() : streams[some.back().stream].replay(stream.record(give));
    }
    std::vector<Words> results;
    for (std::size_t i = 0; i < streams.size() && how.hide_sharing; ++i) streams[i].synchronize();
    for (const Buffer<unsigned>& buffer : buffers) results.push_back(streams[0].download(buffer));
    return results;
  }

 private:
  /// `move` puts a whole buffer in new memory, and frees the old.
  enum class Kind { mix, copy, fill, move };
  struct Slice {
    unsigned buffer;
    unsigned offset;
  };
  struct Call {
    Kind kind;
    Slice from;
    Slice into;
    unsigned count;
    unsigned salt;
    unsigned rounds;
    unsigned stream;

    void give(const Runtime& runtime, Stream& on, std::vector<Buffer<unsigned>>& buffers,
              bool hide) const {
      const auto view = [&](Slice slice) {
        const Buffer<unsigned> part = buffers[slice.buffer].slice(slice.offset, count);
        return hide ? runtime.wrap(part.data(), count) : part;
      };
      if (kind == Kind::mix) on.dispatch("probe.mix", view(from), view(into), salt, rounds);
      if (kind == Kind::copy) on.copy(view(from), view(into));
      if (kind == Kind::fill) on.fill(view(into), salt);
      if (kind == Kind::move && !hide) buffers[into.buffer] = on.copy(buffers[into.buffer]);
    }
  };

  std::vector<Call> calls_;
};

}  // namespace kerndock::test
