#pragma once

// Making up a call from a schema, its hints and a seed.

#include <array>
#include <bitset>
#include <deque>
#include <functional>
#include <optional>
#include <set>
#include <span>

#include "manifest/manifest.hpp"
#include "tools/check/case.hpp"
#include "tools/check/sizes.hpp"

namespace kerndock::tools::check {

/// Why no call should be made up, or the schema and the hints aren't enough to. Otherwise empty.
std::string what_is_missing(const schema::KernelSchema& kernel, const schema::Signature& signature);

/// The buffers that a call leaves out, by index.
using Nulls = std::bitset<schema::max_parameters>;

Nulls optional_buffers(const schema::Signature& signature);

/// None and all of them; then each alone, and all but each.
std::vector<Nulls> ways_to_leave_out(const Nulls& all);

struct UsualCalls {
  Nulls nulls;
  std::vector<Sizes> sizes;  ///< Empty if none were found.
};

/// The first of those ways for which `search` finds sizes, since a `require` may rule some out.
UsualCalls find_usual_calls(std::span<const Nulls> ways,
                            const std::function<std::vector<Sizes>(const Nulls&)>& search);

/// Those that a plugin must have, and that are not among `reached`.
std::vector<const schema::Variant*> variants_left_out(
    const schema::Signature& signature, const std::set<const schema::Variant*>& reached);

/// An argument that binds as `count` elements for `buffer`, and has no memory.
Argument stand_in(const schema::Parameter& buffer, std::int64_t count);

/// Makes up the cases of one signature.
class Maker {
 public:
  struct Twist {
    std::int64_t gap = 0;  ///< Added to each stride.
    Nulls nulls{};
    bool keeps_defaults = false;  ///< Each scalar that has a default takes it.
    bool spares_listed = false;   ///< But not one for which `check.sizes` lists values.
    std::int64_t block = 0;       ///< The threads that its caller chooses, unless it is 0.
  };

  Maker(const manifest::Manifest& manifest, const schema::KernelSchema& kernel,
        const schema::Signature& signature, std::uint64_t seed);

  /// From now on, a call is refused unless `wanted` says so. It is shown the case with no data.
  void keep_to(std::function<bool(const Case&)> wanted) { is_wanted_ = std::move(wanted); }

  // As `awkward_sizes` and `lopsided_sizes`. One of these comes before any `attempt` but its own.
  std::vector<Sizes> awkward(const Admits& admits);
  std::vector<Sizes> lopsided(const schema::KernelSchema& other, const Admits& admits);

  /// Lets later calls have that many threads, and elements in a buffer.
  void allow(std::int64_t most) { most_ = most; }

  /// Empty if the call is refused, or too large.
  std::optional<Case> attempt(const Sizes& sizes, const Twist& twist);
  /// The same call with no data, however large it is. Null if it is refused.
  std::unique_ptr<bind::Call> bind(const Sizes& sizes, const Twist& twist);
  /// Of the last that was.
  [[nodiscard]] const std::string& refusal() const { return refusal_; }
  [[nodiscard]] const schema::Signature& signature() const { return signature_; }
  [[nodiscard]] const std::vector<Choice>& choices() const { return choices_; }

  [[nodiscard]] bool takes_default(const schema::Parameter& scalar, const Twist& twist) const;

 private:
  std::vector<Sizes> small_if_any(const std::function<std::vector<Sizes>()>& find);
  bool is_admitted(const std::function<void()>& work);
  std::unique_ptr<bind::Call> start_case(const Sizes& sizes, const Twist& twist);
  Array make_array(std::string_view name, Type type, std::int64_t count, std::int64_t limit,
                   const std::int64_t* slots);
  void add(std::string_view name, Argument argument);
  void pass(const Choice& choice, std::int64_t value);
  void pass_the_rest(const schema::Parameter& parameter, const Twist& twist);
  void check_ranges(const bind::Call& call) const;
  void check_size(const bind::Call& call) const;
  void fill(const bind::Call& call);

  const manifest::Manifest& manifest_;
  const schema::KernelSchema& kernel_;
  const schema::Signature& signature_;
  const schema::CheckHints& hints_;
  const std::vector<Choice> choices_;
  Random random_;
  std::int64_t most_ = 0;  ///< Threads, and elements in a buffer.
  std::set<schema::Slot> ranged_;
  std::string refusal_;
  std::function<bool(const Case&)> is_wanted_;

  // The case that is being made.
  Case case_;
  std::shared_ptr<std::deque<Array>> scalars_;
  std::vector<std::string> words_;
  std::array<std::int64_t, schema::slot::limit> slots_{};
};

}  // namespace kerndock::tools::check
