#pragma once

// A set of work, by its places in the fake driver's list.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace kerndock::test {

/// Each piece of work has a set of nearly all that came before it, so a member takes one bit.
class WorkSet {
 public:
  [[nodiscard]] bool contains(std::size_t index) const {
    return (word(index / 64) >> index % 64 & 1) != 0;
  }

  [[nodiscard]] bool includes(const WorkSet& other) const {
    for (std::size_t i = 0; i < other.words_.size(); ++i) {
      if ((other.words_[i] & ~word(i)) != 0) return false;
    }
    return true;
  }

  [[nodiscard]] bool empty() const { return words_.empty(); }

  [[nodiscard]] std::size_t size() const {
    std::size_t count = 0;
    for (const std::uint64_t bits : words_) count += std::popcount(bits);
    return count;
  }

  void insert(std::size_t index) {
    words_.resize(std::max(words_.size(), index / 64 + 1));
    words_[index / 64] |= std::uint64_t{1} << index % 64;
  }

  void insert(const WorkSet& other) {
    words_.resize(std::max(words_.size(), other.words_.size()));
    std::uint64_t* ours = words_.data();
    for (const std::uint64_t bits : other.words_) *ours++ |= bits;
  }

 private:
  [[nodiscard]] std::uint64_t word(std::size_t i) const {
    return i < words_.size() ? words_[i] : 0;
  }

  std::vector<std::uint64_t> words_;
};

}  // namespace kerndock::test
