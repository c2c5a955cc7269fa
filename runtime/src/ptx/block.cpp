#include "ptx/block.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "base/fail.hpp"

namespace kerndock::ptx {
namespace {

using BlockNumbers = std::vector<std::size_t>;

BlockNumbers reverse_postorder(const std::vector<Block>& blocks) {
  BlockNumbers order;
  std::vector<bool> seen(blocks.size());
  seen[0] = true;
  // Each block on the path, and how many of its successors have been tried.
  std::vector<std::pair<std::size_t, std::size_t>> path{{0, 0}};
  while (!path.empty()) {
    const Block& block = blocks[path.back().first];
    const std::size_t tried = path.back().second++;
    if (tried > block.targets.size() || (tried == block.targets.size() && !block.next)) {
      order.push_back(path.back().first);
      path.pop_back();
      continue;
    }
    const std::size_t to = tried < block.targets.size() ? block.targets[tried] : *block.next;
    if (!seen[to]) path.emplace_back(to, 0);
    seen[to] = true;
  }
  std::reverse(order.begin(), order.end());
  return order;
}

void keep_in_order(std::vector<Block>& blocks, const BlockNumbers& order) {
  BlockNumbers place(blocks.size());
  for (std::size_t i = 0; i < order.size(); ++i) place[order[i]] = i;
  std::vector<Block> kept;
  for (const std::size_t number : order) {
    Block& block = kept.emplace_back(std::move(blocks[number]));
    for (std::size_t& target : block.targets) target = place[target];
    if (block.next) block.next = place[*block.next];
  }
  blocks = std::move(kept);
}

/// Brings each loop's blocks together. They must be in reverse postorder.
class LoopGatherer {
 public:
  explicit LoopGatherer(const std::vector<Block>& blocks)
      : predecessors_(blocks.size()), depth_(blocks.size()) {
    for (std::size_t from = 0; from < blocks.size(); ++from) {
      for (const std::size_t to : blocks[from].successors()) predecessors_[to].push_back(from);
    }
    BlockNumbers all(blocks.size());
    std::iota(all.begin(), all.end(), 0);
    gather(all, 0);
  }

  [[nodiscard]] const BlockNumbers& order() const { return order_; }

 private:
  static constexpr int placed = -1;

  // In this order, those that are left and lead to a block are the loop of which it is the head.
  void gather(std::span<const std::size_t> blocks, int depth) {
    if (depth > max_loop_depth) {
      fail(Code::bad_plugin, "the PTX has loops nested more than {} deep", max_loop_depth);
    }
    for (const std::size_t head : blocks) {
      if (depth_[head] != depth) continue;
      depth_[head] = placed;
      order_.push_back(head);
      BlockNumbers loop{head};
      for (std::size_t i = 0; i < loop.size(); ++i) {
        for (const std::size_t from : predecessors_[loop[i]]) {
          if (depth_[from] != depth) continue;
          depth_[from] = depth + 1;
          loop.push_back(from);
        }
      }
      std::sort(loop.begin(), loop.end());
      if (loop.size() > 1) gather(loop, depth + 1);
    }
  }

  std::vector<BlockNumbers> predecessors_;
  std::vector<int> depth_;  ///< How many loops each is known to be in.
  BlockNumbers order_;
};

}  // namespace

bool is_return(const Instruction& instruction) {
  return instruction.opcode == "ret" || instruction.opcode == "exit";
}

bool is_jump(const Instruction& instruction) {
  const std::string& opcode = instruction.opcode;
  return opcode == "bra" || opcode == "brx" || opcode == "trap" || is_return(instruction);
}

std::vector<std::size_t> Block::successors() const {
  std::vector<std::size_t> all = targets;
  if (next) all.push_back(*next);
  return all;
}

bool Block::ends_with_jump() const { return !steps.empty() && is_jump(steps.back().instruction); }

bool Block::may_return() const {
  return ends_with_jump() ? is_return(steps.back().instruction) : !next;
}

void put_in_order(std::vector<Block>& blocks) {
  keep_in_order(blocks, reverse_postorder(blocks));
  keep_in_order(blocks, LoopGatherer(blocks).order());
}

}  // namespace kerndock::ptx
