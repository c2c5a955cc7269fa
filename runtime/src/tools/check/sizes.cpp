#include "tools/check/sizes.hpp"

#include <algorithm>
#include <bit>
#include <iterator>
#include <optional>
#include <set>

#include "bind/seeded_values.hpp"

namespace kerndock::tools::check {
namespace {

constexpr std::int64_t largest_number = 1 << 16;

bool is_stride(schema::Slot slot, const schema::Signature& signature) {
  bool found = false;
  for (const schema::Parameter& parameter : signature.parameters) {
    for (const schema::Dimension& dimension : parameter.dimensions) {
      if (dimension.extent.lone_name() == slot) return false;
      found = found || (dimension.stride && dimension.stride->lone_name() == slot);
    }
  }
  return found;
}

/// The sizes of its blocks and boxes, and the numbers in its conditions.
std::set<std::int64_t> numbers_in(const schema::Signature& signature) {
  std::set<std::int64_t> numbers{32};
  for (const schema::Variant& variant : signature.variants) {
    numbers.insert(&variant.initial[schema::slot::block],
                   &variant.initial[schema::slot::block + 3]);
    for (const schema::Clause& clause : variant.clauses) {
      if (clause.kind == schema::Clause::Kind::cover) continue;
      for (const std::int64_t number : clause.expression.constants()) numbers.insert(number);
    }
  }
  for (const schema::Parameter& parameter : signature.parameters) {
    for (const schema::Expression& size : parameter.box) {
      for (const std::int64_t number : size.constants()) numbers.insert(number);
    }
  }
  std::erase_if(numbers, [](std::int64_t number) { return number < 2 || number > largest_number; });
  return numbers;
}

class Search {
 public:
  Search(const schema::Signature& signature, const schema::CheckHints& hints,
         const std::vector<Choice>& choices, Random& random)
      : hints_(hints), choices_(choices), random_(random) {
    std::set<std::int64_t> awkward{0, 1, 2, 7, 127, 1031, 4099};
    for (const std::int64_t number : numbers_in(signature)) {
      numbers_.push_back(number);
      awkward.insert({number - 1, number, number + 1});
    }
    awkward_.assign(awkward.begin(), awkward.end());
    for (std::size_t i = 0; i < choices.size(); ++i) {
      if (choices[i].kind == Choice::Kind::size && !hints.sizes.contains(choices[i].name)) {
        open_.push_back(i);
      }
    }
  }

  /// Each open size takes each awkward value once, beside others that differ from it. Then come
  /// two cases in which all are equal.
  std::vector<Sizes> wishes() {
    std::size_t count = open_.empty() ? 3 : awkward_.size();
    for (const auto& [name, list] : hints_.sizes) count = std::max(count, list.size());
    std::vector<Sizes> all;
    for (std::size_t turn = 0; turn < count + (open_.size() > 1 ? 2 : 0); ++turn) {
      Sizes& sizes = all.emplace_back();
      for (const Choice& choice : choices_) {
        const auto listed = hints_.sizes.find(choice.name);
        sizes.push_back(listed != hints_.sizes.end() ? listed->second[turn % listed->second.size()]
                                                     : random_.between(1, 4));
      }
      for (std::size_t i = 0; i < open_.size(); ++i) {
        const std::size_t shift = i * awkward_.size() / open_.size();
        sizes[open_[i]] =
            turn < count ? awkward_[(turn + shift) % awkward_.size()] : (turn == count ? 1 : 33);
      }
    }
    return all;
  }

  std::vector<Sizes> lopsided_wishes(const schema::KernelSchema& other) {
    std::set<std::int64_t> numbers = numbers_in(other.signatures.front());
    numbers.insert(numbers_.begin(), numbers_.end());
    std::set<std::int64_t> awkward{1, 131, 1031, 4096, 4099};
    for (const std::int64_t number : numbers) awkward.insert({number, number + 1, 2 * number});
    std::vector<Sizes> all{small(3), small(6)};
    for (std::size_t i = 0; i < choices_.size(); ++i) {
      const bool is_size = choices_[i].kind == Choice::Kind::size;
      std::set<std::int64_t> values = listed_in(hints_, choices_[i]);
      if (is_size) values.merge(listed_in(*other.hints, choices_[i]));
      if (std::ranges::count(open_, i) != 0) values.insert(awkward.begin(), awkward.end());
      for (const std::int64_t value : values) {
        // Rows of 2 are often degenerate, so they are only for where more would cost too much.
        all.emplace_back(small(!is_size ? 11 : value < 1000 ? 7 : 2))[i] = value;
      }
    }
    // Listed sizes may be meant to go together.
    if (hints_.sizes.size() > 1 && open_.empty()) {
      std::ranges::copy(wishes(), std::back_inserter(all));
    }
    return all;
  }

  /// The nearest to each wish, with none twice.
  std::vector<Sizes> grant(const std::vector<Sizes>& wishes, const Admits& admits) {
    std::vector<Sizes> found;
    for (const Sizes& wish : wishes) {
      const std::optional<Sizes> sizes = nearest(wish, admits);
      if (sizes && std::count(found.begin(), found.end(), *sizes) == 0) found.push_back(*sizes);
    }
    return found;
  }

 private:
  /// Open sizes are from `least` up, and neighbours differ. A listed one is its least above 1.
  Sizes small(std::int64_t least) {
    const auto rank = [](std::int64_t size) {
      return std::pair(size < 2, size < 2 ? -size : size);
    };
    Sizes sizes;
    for (const Choice& choice : choices_) {
      const auto listed = hints_.sizes.find(choice.name);
      if (listed == hints_.sizes.end()) {
        sizes.push_back(random_.between(1, 4));
      } else {
        const bool is_setting = choice.kind == Choice::Kind::other;
        sizes.push_back(is_setting ? random_.among(listed->second)
                                   : std::ranges::min(listed->second, {}, rank));
      }
    }
    for (std::size_t i = 0; i < open_.size(); ++i) {
      sizes[open_[i]] = least + static_cast<std::int64_t>(i % 3);
    }
    return sizes;
  }

  /// Changes one size at first, and more of them as the attempts go on.
  std::optional<Sizes> nearest(const Sizes& wish, const Admits& admits) {
    constexpr std::size_t attempts = 600;
    for (std::size_t attempt = 0; attempt < (open_.empty() ? 1 : attempts); ++attempt) {
      Sizes sizes = wish;
      for (std::size_t changes =
               std::bit_width(attempt) * open_.size() / 4 + (attempt != 0 ? 1 : 0);
           changes > 0; --changes) {
        std::int64_t& size = sizes[random_.among(open_)];
        size =
            std::min(changed(size, sizes[random_.among(open_)]), largest_number * largest_number);
      }
      draw_from_ranges(sizes);
      if (admits(sizes)) return sizes;
    }
    return std::nullopt;
  }

  std::int64_t changed(std::int64_t size, std::int64_t other) {
    const auto round_up = [&](std::int64_t step) { return schema::ceil_div(size, step) * step; };
    switch (random_.between(0, 8)) {
      case 0: return round_up(random_.among(numbers_));
      case 1: return round_up(std::max<std::int64_t>(other, 1));
      case 2: return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(size)));
      case 3: return size + random_.between(1, 8);
      case 4: return size / random_.between(2, 16) | 1;
      case 5: return random_.among(numbers_) - random_.between(0, 1);
      case 6: return std::min(other, largest_number) * random_.among(numbers_);
      case 7: return other + random_.between(0, 2);
      default: return random_.among(awkward_);
    }
  }

  /// Moves each value that has a range into it, if it isn't there. A size goes to the nearer end.
  void draw_from_ranges(Sizes& sizes) {
    std::array<std::int64_t, schema::slot::limit> slots{};
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      if (choices_[i].slot != schema::slot::none) slots[choices_[i].slot] = sizes[i];
    }
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      const auto range = hints_.ranges.find(choices_[i].name);
      if (range == hints_.ranges.end() || choices_[i].slot == schema::slot::none) continue;
      const std::optional<schema::Range> ends = bind::integers_in(range->second, slots.data());
      if (!ends) continue;
      const bool is_size = choices_[i].kind == Choice::Kind::size;
      slots[choices_[i].slot] = sizes[i] = is_size ? std::clamp(sizes[i], ends->min, ends->max)
                                                   : random_.between(ends->min, ends->max);
    }
  }

  const schema::CheckHints& hints_;
  const std::vector<Choice>& choices_;
  Random& random_;
  std::vector<std::size_t>
      open_;  ///< The choices that are sizes, and that the manifest leaves to us.
  std::vector<std::int64_t> numbers_;
  std::vector<std::int64_t> awkward_;
};

}  // namespace

std::vector<Choice> choices_of(const schema::Signature& signature,
                               const schema::CheckHints& hints) {
  std::vector<Choice> choices;
  for (schema::Slot slot = schema::slot::first_name; slot < signature.scope.size(); ++slot) {
    const schema::Parameter* owner = signature.owner_of(slot);
    if (owner != nullptr && (!owner->is_passed() || owner->is_buffer())) continue;
    const std::string_view name = signature.scope.name(slot);
    const bool is_size =
        owner == nullptr || (owner->in_formula && owner->type.element != Element::boolean);
    Choice::Kind kind = is_size ? Choice::Kind::size : Choice::Kind::other;
    if (is_stride(slot, signature) && !hints.sizes.contains(name)) kind = Choice::Kind::stride;
    choices.push_back({kind, name, slot});
  }
  for (const schema::Parameter& parameter : signature.parameters) {
    if (parameter.is_buffer() && parameter.dimensions.empty()) {
      choices.push_back({Choice::Kind::count, parameter.name});
    }
  }
  return choices;
}

std::set<std::int64_t> listed_in(const schema::CheckHints& hints, const Choice& choice) {
  const auto listed = hints.sizes.find(choice.name);
  if (listed == hints.sizes.end()) return {};
  return {listed->second.begin(), listed->second.end()};
}

std::vector<Sizes> awkward_sizes(const schema::Signature& signature,
                                 const schema::CheckHints& hints,
                                 const std::vector<Choice>& choices, Random& random,
                                 const Admits& admits) {
  Search search(signature, hints, choices, random);
  return search.grant(search.wishes(), admits);
}

std::vector<Sizes> lopsided_sizes(const schema::Signature& signature,
                                  const schema::KernelSchema& other,
                                  const schema::CheckHints& hints,
                                  const std::vector<Choice>& choices, Random& random,
                                  const Admits& admits) {
  Search search(signature, hints, choices, random);
  return search.grant(search.lopsided_wishes(other), admits);
}

}  // namespace kerndock::tools::check
