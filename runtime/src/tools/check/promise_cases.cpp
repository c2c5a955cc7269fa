#include "tools/check/promise_cases.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.hpp"

namespace kerndock::tools::check {
namespace {

/// With more, a run in which every access is watched might take longer than it is given.
constexpr std::int64_t most_promised_elements = 1 << 21;
/// Enough to fill several blocks of any size.
constexpr std::int64_t ample_runs = 4096;
/// Sizes are doubled up to this.
constexpr std::int64_t largest_size_sought = std::int64_t{1} << 32;

struct PromisedCall {
  Sizes sizes;
  const schema::Variant* variant = nullptr;
  std::int64_t elements = 0;
  std::int64_t runs = 0;
  std::int64_t block = 0;
  bool outgrows = false;     ///< Some thread has several runs.
  bool is_unlisted = false;  ///< It has a size that `check.sizes` leaves out.
};

/// Of one variant.
struct Candidates {
  std::vector<PromisedCall> small;  ///< The usual ones, and those with up to `ample_runs`.
  std::optional<PromisedCall> least_outgrowing;
};

class PromiseCaseFinder {
 public:
  PromiseCaseFinder(Maker& maker, const schema::Signature& signature,
                    const schema::CheckHints& hints, const Nulls& nulls)
      : maker_(maker), signature_(signature), hints_(hints), nulls_(nulls) {}

  PromiseCases find(const std::vector<Sizes>& usual) && {
    for (const Sizes& sizes : usual) {
      const std::optional<PromisedCall> call = promised_at(sizes);
      if (!call) continue;
      candidates_[call->variant->index].small.push_back(*call);
      for (std::size_t choice = 0; choice < sizes.size(); ++choice) grow(*call, choice);
    }
    for (auto& [variant, candidates] : candidates_) add_cases(candidates);
    return std::move(cases_);
  }

 private:
  std::optional<PromisedCall> promised_at(const Sizes& sizes) {
    const std::unique_ptr<bind::Call> call = maker_.bind(sizes, {0, nulls_});
    const std::int64_t run = call ? call->pointwise_run() : 0;
    if (run == 0) return std::nullopt;
    const std::int64_t elements = call->pointwise_elements();
    const std::int64_t runs = schema::ceil_div(elements, run);
    const std::int64_t block = call->values[schema::slot::block];
    return PromisedCall{sizes, call->variant, elements,
                        runs,  block,         runs > call->values[schema::slot::grid] * block};
  }

  /// An odd size stays odd, and a multiple stays one, since a variant may be for either.
  void grow(const PromisedCall& usual, std::size_t place) {
    Sizes sizes = usual.sizes;
    const Choice& choice = maker_.choices()[place];
    std::int64_t& size = sizes[place];
    const schema::Variant* variant = usual.variant;
    while (choice.kind == Choice::Kind::size && size > 0 && size < largest_size_sought) {
      size = 2 * size + size % 2;
      std::optional<PromisedCall> call = promised_at(sizes);
      if (!call) continue;
      // A size that adds no runs may be a loop's count, so it grows only to reach a variant.
      const bool is_new_variant = std::exchange(variant, call->variant) != call->variant;
      if (!is_new_variant && call->runs <= usual.runs) continue;
      call->is_unlisted = hints_.sizes.contains(choice.name);
      auto& [small, least] = candidates_[call->variant->index];
      if (!call->is_unlisted && call->runs <= ample_runs && call->elements <= 16 * ample_runs) {
        small.push_back(*call);
      }
      if (!call->outgrows) continue;
      const auto rank = [](const PromisedCall& some) {
        return std::pair(some.is_unlisted, some.elements);
      };
      if (!least || rank(*call) < rank(*least)) least = call;
      return;
    }
  }

  void add_cases(Candidates& candidates) {
    auto& [small, least] = candidates;
    std::ranges::sort(small, std::greater(), [](const PromisedCall& call) {
      return std::tuple(call.outgrows, call.runs, -call.elements, call.sizes);
    });
    const auto first = std::ranges::find_if(small, [&](auto& call) { return add_twists(call); });
    if (!least || (first != small.end() && first->outgrows)) return;
    if (least->is_unlisted || least->elements > most_promised_elements || !add_twists(*least)) {
      cases_.skipped.push_back(
          text("the pointwise of {} where a thread has several runs, which takes a call as large "
               "as {}; check.sizes may list one",
               least->variant->entry, spell(least->sizes)));
    }
  }

  /// Returns false if there is no such call, as if another of its buffers is too large.
  bool add_twists(const PromisedCall& call) {
    if (!try_to_add(call, {.nulls = nulls_})) return false;
    // A schema that fixes its block refuses them all.
    for (const std::int64_t block : {96, 64, 128, 512, 1024}) {
      if (block != call.block && try_to_add(call, {.nulls = nulls_, .block = block})) break;
    }
    // A default for which values are listed may be too large to check.
    const Maker::Twist defaults{.nulls = nulls_, .keeps_defaults = true, .spares_listed = true};
    const auto takes_it = [&](const auto& scalar) {
      return maker_.takes_default(scalar, defaults);
    };
    if (std::ranges::any_of(signature_.parameters, takes_it)) try_to_add(call, defaults);
    return true;
  }

  bool try_to_add(const PromisedCall& call, const Maker::Twist& twist) {
    std::optional<Case> made = maker_.attempt(call.sizes, twist);
    if (made) cases_.list.push_back(std::move(*made));
    return made.has_value();
  }

  [[nodiscard]] std::string spell(const Sizes& sizes) const {
    std::vector<std::string> words;
    for (std::size_t place = 0; place < sizes.size(); ++place) {
      const Choice& choice = maker_.choices()[place];
      if (choice.kind == Choice::Kind::size) {
        words.push_back(text("{} = {}", choice.name, sizes[place]));
      }
    }
    return join(words, ", ");
  }

  Maker& maker_;
  const schema::Signature& signature_;
  const schema::CheckHints& hints_;
  Nulls nulls_;
  std::map<std::size_t, Candidates> candidates_;  ///< By variant.
  PromiseCases cases_;
};

}  // namespace

PromiseCases make_promise_cases(Maker& maker, const schema::Signature& signature,
                                const schema::CheckHints& hints, const UsualCalls& usual) {
  return PromiseCaseFinder(maker, signature, hints, usual.nulls).find(usual.sizes);
}

}  // namespace kerndock::tools::check
