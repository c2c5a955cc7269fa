#include "tools/check/promise_cases.hpp"

#include <map>

#include "base/text.hpp"

namespace kerndock::tools::check {
namespace {

/// With more, a run in which every access is watched might take longer than it is given.
constexpr std::int64_t most_promised_elements = 1 << 21;
/// Sizes are doubled up to this.
constexpr std::int64_t largest_size_sought = std::int64_t{1} << 32;

struct PromisedCall {
  Sizes sizes;
  const schema::Variant* variant = nullptr;
  std::int64_t elements = 0;
  std::int64_t block = 0;
  bool outgrows = false;     ///< Some thread has several runs.
  bool is_unlisted = false;  ///< It has a size that `check.sizes` leaves out.
};

class PromiseCaseFinder {
 public:
  PromiseCaseFinder(Maker& maker, const schema::CheckHints& hints, const Nulls& nulls)
      : maker_(maker), hints_(hints), nulls_(nulls) {}

  PromiseCases find(const std::vector<Sizes>& usual) && {
    for (const Sizes& sizes : usual) {
      const std::optional<PromisedCall> call = promised_at(sizes);
      if (!call) continue;
      PromisedCall& largest = largest_[call->variant->index];
      if (call->elements >= largest.elements) largest = *call;
      for (std::size_t choice = 0; choice < sizes.size(); ++choice) grow(sizes, choice);
    }
    for (const auto& [variant, call] : largest_) add_other_block(call);
    for (const auto& [variant, call] : least_outgrowing_) {
      if (!largest_[variant].outgrows) add_outgrowing(call);
    }
    return std::move(cases_);
  }

 private:
  std::optional<PromisedCall> promised_at(const Sizes& sizes) {
    const std::unique_ptr<bind::Call> call = maker_.bind(sizes, {0, nulls_});
    const std::int64_t run = call ? call->pointwise_run() : 0;
    if (run == 0) return std::nullopt;
    const std::int64_t elements = call->pointwise_elements();
    const std::int64_t block = call->values[schema::slot::block];
    return PromisedCall{sizes, call->variant, elements, block,
                        schema::ceil_div(elements, run) > call->values[schema::slot::grid] * block};
  }

  /// An odd size stays odd, and a multiple stays one, since a variant may be for either.
  void grow(Sizes sizes, std::size_t place) {
    const Choice& choice = maker_.choices()[place];
    std::int64_t& size = sizes[place];
    while (choice.kind == Choice::Kind::size && size > 0 && size < largest_size_sought) {
      size = 2 * size + size % 2;
      std::optional<PromisedCall> call = promised_at(sizes);
      if (!call || !call->outgrows) continue;
      call->is_unlisted = hints_.sizes.contains(choice.name);
      const auto rank = [](const PromisedCall& some) {
        return std::pair(some.is_unlisted, some.elements);
      };
      PromisedCall& least =
          least_outgrowing_.try_emplace(call->variant->index, *call).first->second;
      if (rank(*call) < rank(least)) least = *call;
      return;
    }
  }

  bool try_to_add(const PromisedCall& call, std::int64_t block) {
    std::optional<Case> made = maker_.attempt(call.sizes, {.nulls = nulls_, .block = block});
    if (made) cases_.list.push_back(std::move(*made));
    return made.has_value();
  }

  /// A schema that fixes its block refuses them all.
  void add_other_block(const PromisedCall& call) {
    for (const std::int64_t block : {96, 64, 128}) {
      if (block != call.block && try_to_add(call, block)) return;
    }
  }

  void add_outgrowing(const PromisedCall& call) {
    if (!call.is_unlisted && call.elements <= most_promised_elements && try_to_add(call, 0)) return;
    cases_.skipped.push_back(
        text("the pointwise of {} where a thread has several runs, as with {} elements; give "
             "check.sizes",
             call.variant->entry, call.elements));
  }

  Maker& maker_;
  const schema::CheckHints& hints_;
  Nulls nulls_;
  // By variant.
  std::map<std::size_t, PromisedCall> largest_;
  std::map<std::size_t, PromisedCall> least_outgrowing_;
  PromiseCases cases_;
};

}  // namespace

PromiseCases make_promise_cases(Maker& maker, const schema::CheckHints& hints,
                                const UsualCalls& usual) {
  return PromiseCaseFinder(maker, hints, usual.nulls).find(usual.sizes);
}

}  // namespace kerndock::tools::check
