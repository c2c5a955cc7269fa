#pragma once

// The model on a device, and the calls of one token's step.

#include <cstdint>
#include <kerndock/kerndock.hpp>
#include <vector>

#include "model.hpp"

namespace decoder {

class Decoder {
 public:
  using Floats = kerndock::Buffer<float>;

  Decoder(kerndock::Stream& stream, const Model& model) {
    const Sizes& sizes = model.sizes;
    const auto rows_of = [&](const auto& values, std::size_t cols) {
      return stream.upload(values).reshape({values.size() / cols, cols});
    };
    const std::size_t width = sizes.width;
    embeddings_ = rows_of(model.embeddings, width);
    last_gains_ = stream.upload(model.last_gains);
    for (const auto& layer : model.layers) {
      layers_.push_back({stream.upload(layer.attention_gains), rows_of(layer.query, width),
                         rows_of(layer.key, width), rows_of(layer.value, width),
                         rows_of(layer.mix, width), stream.upload(layer.hidden_gains),
                         rows_of(layer.gate, width), rows_of(layer.up, width),
                         rows_of(layer.down, sizes.hidden())});
      const std::vector<float> empty(sizes.positions * width);
      keys_.push_back(rows_of(empty, width));
      values_.push_back(rows_of(empty, width));
    }
    for (Floats* buffer : {&sum_, &normal_, &query_, &key_, &value_, &attended_, &change_}) {
      *buffer = stream.allocate<float>(width);
    }
    for (Floats* buffer : {&gates_, &hidden_}) *buffer = stream.allocate<float>(sizes.hidden());
    scores = stream.allocate<float>(sizes.tokens);
  }

  /// Leaves the scores of the next token.
  void step(kerndock::Stream& stream, std::uint32_t token, std::uint32_t position) const {
    stream.dispatch("decoder.embed", embeddings_, token, sum_);
    for (std::size_t i = 0; i < layers_.size(); ++i) {
      const auto& layer = layers_[i];
      stream.dispatch("decoder.rmsnorm", sum_, layer.attention_gains, normal_);
      stream.dispatch("decoder.matvec", layer.query, normal_, query_);
      stream.dispatch("decoder.matvec", layer.key, normal_, key_);
      stream.dispatch("decoder.matvec", layer.value, normal_, value_);
      stream.dispatch("decoder.rotate", query_, position);
      stream.dispatch("decoder.rotate", key_, position);
      stream.dispatch("decoder.remember", key_, keys_[i], position);
      stream.dispatch("decoder.remember", value_, values_[i], position);
      stream.dispatch("decoder.attend", query_, keys_[i], values_[i], attended_, position);
      stream.dispatch("decoder.matvec", layer.mix, attended_, change_);
      stream.dispatch("decoder.add", change_, sum_);

      stream.dispatch("decoder.rmsnorm", sum_, layer.hidden_gains, normal_);
      stream.dispatch("decoder.matvec", layer.gate, normal_, gates_);
      stream.dispatch("decoder.matvec", layer.up, normal_, hidden_);
      stream.dispatch("decoder.gate", gates_, hidden_);
      stream.dispatch("decoder.matvec", layer.down, hidden_, change_);
      stream.dispatch("decoder.add", change_, sum_);
    }
    stream.dispatch("decoder.rmsnorm", sum_, last_gains_, normal_);
    stream.dispatch("decoder.matvec", embeddings_, normal_, scores);
  }

  /// Makes a recorded step into another. That compiles nothing.
  static void change(kerndock::Graph& step, std::uint32_t token, std::uint32_t position) {
    step.set("decoder.embed", kerndock::arg("token", token));
    for (const char* kernel : {"decoder.rotate", "decoder.remember", "decoder.attend"}) {
      step.set(kernel, kerndock::arg("position", position));
    }
  }

  Floats scores;

 private:
  using Halves = kerndock::Buffer<kerndock::Half>;

  Halves embeddings_;
  std::vector<Layer<Floats, Halves>> layers_;
  Floats last_gains_;
  std::vector<Floats> keys_, values_;
  Floats sum_, normal_, query_, key_, value_, attended_, change_, gates_, hidden_;
};

}  // namespace decoder
