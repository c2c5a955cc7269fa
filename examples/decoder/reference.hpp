#pragma once

// The same step by plain loops, in double precision.

#include <cmath>
#include <cstddef>
#include <numeric>
#include <vector>

#include "model.hpp"

namespace decoder {

class Reference {
 public:
  using Vector = std::vector<double>;

  explicit Reference(const Model& model)
      : model_(model), keys_(model.layers.size()), values_(model.layers.size()) {}

  /// Takes the token at the next position, and returns the scores of the one after it.
  Vector step(std::size_t token) {
    Vector sum(model_.sizes.width);
    for (std::size_t i = 0; i < sum.size(); ++i) {
      sum[i] = static_cast<double>(model_.embeddings[token * sum.size() + i]);
    }
    for (std::size_t i = 0; i < model_.layers.size(); ++i) {
      const auto& layer = model_.layers[i];
      const std::size_t position = keys_[i].size();
      Vector normal = normalized(sum, layer.attention_gains);
      keys_[i].push_back(rotated(product(layer.key, normal), position));
      values_[i].push_back(product(layer.value, normal));
      const Vector query = rotated(product(layer.query, normal), position);
      add(product(layer.mix, attended(query, keys_[i], values_[i])), sum);

      normal = normalized(sum, layer.hidden_gains);
      const Vector gates = product(layer.gate, normal);
      Vector hidden = product(layer.up, normal);
      for (std::size_t j = 0; j < gates.size(); ++j) {
        hidden[j] *= gates[j] / (1 + std::exp(-gates[j]));
      }
      add(product(layer.down, hidden), sum);
    }
    return product(model_.embeddings, normalized(sum, model_.last_gains));
  }

 private:
  static void add(const Vector& x, Vector& sum) {
    for (std::size_t i = 0; i < x.size(); ++i) sum[i] += x[i];
  }

  static Vector product(const Matrix& matrix, const Vector& x) {
    Vector out(matrix.size() / x.size());
    for (std::size_t i = 0; i < matrix.size(); ++i) {
      out[i / x.size()] += static_cast<double>(matrix[i]) * x[i % x.size()];
    }
    return out;
  }

  static Vector normalized(Vector x, const std::vector<float>& gains) {
    const double squares = std::inner_product(x.begin(), x.end(), x.begin(), 0.0);
    const double size = std::sqrt(squares / static_cast<double>(x.size()) + 1e-5);
    for (std::size_t i = 0; i < x.size(); ++i) x[i] *= gains[i] / size;
    return x;
  }

  static Vector rotated(Vector x, std::size_t position) {
    for (std::size_t i = 0; i < x.size(); i += 2) {
      const double angle = static_cast<double>(position) /
                           std::pow(8192, static_cast<double>(i % head_size) / head_size);
      const double first = x[i];
      x[i] = first * std::cos(angle) - x[i + 1] * std::sin(angle);
      x[i + 1] = first * std::sin(angle) + x[i + 1] * std::cos(angle);
    }
    return x;
  }

  static Vector attended(const Vector& query, const std::vector<Vector>& keys,
                         const std::vector<Vector>& values) {
    Vector out(query.size());
    for (std::size_t head = 0; head < query.size(); head += head_size) {
      double total = 0;
      for (std::size_t row = 0; row < keys.size(); ++row) {
        double score = 0;
        for (std::size_t i = head; i < head + head_size; ++i) score += query[i] * keys[row][i];
        const double weight = std::exp(score / std::sqrt(head_size));
        for (std::size_t i = head; i < head + head_size; ++i) out[i] += weight * values[row][i];
        total += weight;
      }
      for (std::size_t i = head; i < head + head_size; ++i) out[i] /= total;
    }
    return out;
  }

  const Model& model_;
  std::vector<std::vector<Vector>> keys_, values_;  ///< By layer, and by position.
};

}  // namespace decoder
