#include "ptx/rewrite/merge.hpp"

#include <utility>

namespace kerndock::ptx {

// One body's results reach the next only through memory and a barrier, so no product of one can be
// contracted with a sum of the next.
Excerpt merge(std::span<const Excerpt* const> calls, const BlockShape& block) {
  Joiner joiner("merged", block);
  for (std::size_t i = 0; i < calls.size(); ++i) {
    if (i != 0) joiner.add("bar.sync 0;");
    joiner.add_body(joiner.add_call(*calls[i]).body.value());
  }
  return std::move(joiner).finish();
}

}  // namespace kerndock::ptx
