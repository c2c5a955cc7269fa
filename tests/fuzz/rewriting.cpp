#include "fuzz/rewriting.hpp"

#include "fuzz/parsers.hpp"
#include "ptx/parse.hpp"
#include "ptx/print.hpp"
#include "ptx/rewrite/fuse.hpp"
#include "ptx/rewrite/merge.hpp"
#include "ptx/rewrite/overlap.hpp"
#include "ptx/rewrite/traits.hpp"

namespace kerndock::test {
namespace {

/// Two calls that share all their buffers, where each wide parameter is taken for one.
ptx::RunLayout layout_for(const ptx::Function& kernel, std::uint32_t run_bytes) {
  using Kind = ptx::RunLayout::Parameter::Kind;
  ptx::RunLayout layout;
  ptx::RunLayout::Call call;
  for (const ptx::Variable& parameter : kernel.parameters) {
    call.parameters.push_back(
        {parameter.size() == 8 ? Kind::range : Kind::count, layout.ranges.size()});
    layout.ranges.push_back({run_bytes, layout.ranges.size() % 2 == 0});
  }
  layout.calls = {call, call};
  return layout;
}

}  // namespace

void rewrite_ptx(std::string_view bytes) {
  const ptx::Module module = ptx::parse(bytes);
  for (const ptx::Function* kernel : module.kernels()) {
    ptx::Excerpt code =
        ptx::excerpt_of(module, kernel->name, [](const auto& /*any*/) { return true; });
    const ptx::Traits traits = ptx::traits_of(code);
    if (traits.fuse_obstacle.empty()) {
      const ptx::RunLayout layout = layout_for(code.kernel(), 1U << bytes.size() % 6);
      const ptx::Fused fused = ptx::fuse(std::vector<const ptx::Excerpt*>(2, &code), layout, 64);
      expect(fused.sources.size() == 2 * code.kernel().parameters.size() + 3,
             "no parameter is lost");
      code = fused.code;
    }
    if (traits.merge_obstacle.empty()) {
      code = ptx::merge(std::vector<const ptx::Excerpt*>(2, &code), {64, 1, 1});
    }
    code = ptx::overlap(std::move(code));
    expect(surely([&] { return ptx::parse(ptx::print(code.module)); }).kernels().size() == 1,
           "what the passes make is one kernel");
  }
}

}  // namespace kerndock::test
