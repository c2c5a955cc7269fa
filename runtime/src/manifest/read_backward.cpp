#include "manifest/read_backward.hpp"

#include <algorithm>
#include <optional>
#include <unordered_map>

#include "base/fail.hpp"

namespace kerndock::manifest {
namespace {

using schema::KernelSchema;
using schema::Parameter;
using schema::Signature;

constexpr std::string_view gradient_prefix = "grad_";

bool is_given_or_inferred(schema::Slot slot, const Signature& signature) {
  const Parameter* owner = signature.owner_of(slot);
  return slot >= schema::slot::first_name && (owner == nullptr || owner->is_passed());
}

/// How many elements `buffer` has if each name is worth about its slot's number in `names`. Empty
/// if it uses a name that is not there, or one that is neither given nor inferred.
std::optional<std::int64_t> sample_count(const Parameter& buffer, const Signature& own,
                                         const Signature& names) try {
  if (buffer.dimensions.empty()) return std::nullopt;
  std::vector<std::int64_t> values(own.scope.size());
  std::int64_t count = 1;
  for (const schema::Dimension& dimension : buffer.dimensions) {
    for (const schema::Slot slot : dimension.extent.inputs()) {
      const std::optional<schema::Slot> theirs = names.scope.find(own.scope.name(slot));
      if (!theirs || !is_given_or_inferred(slot, own) || !is_given_or_inferred(*theirs, names)) {
        return std::nullopt;
      }
      values[slot] = std::int64_t{*theirs} * 16;
    }
    if (__builtin_mul_overflow(count, dimension.extent.evaluate(values.data()), &count)) {
      return std::nullopt;
    }
  }
  return count;
} catch (const schema::Expression::Undefined&) {
  return std::nullopt;
}

/// Matches the parameters of a backward kernel with those of its forward one.
class BackwardMatcher {
 public:
  BackwardMatcher(KernelSchema& forward, KernelSchema& backward)
      : forward_(forward), backward_(backward) {}

  void run() {
    check_kernels();
    for (const Parameter& parameter : theirs().parameters) {
      if (parameter.is_passed()) match(parameter);
    }
    const auto has = [&](Role role) {
      return std::ranges::any_of(forward_.backward.gradients, [&](const Gradient& gradient) {
        return theirs().find(gradient.parameter)->role == role;
      });
    };
    if (!has(Role::in)) refuse("takes no output's gradient, as `in {}NAME`", gradient_prefix);
    if (!has(Role::out)) refuse("writes no input's gradient, as `out {}NAME`", gradient_prefix);
    for (const Signature& overload : forward_.signatures) check_has_overload_for(overload);
    for (const auto& [own, their] : pairs_) share_default(own, their);
  }

 private:
  [[nodiscard]] const Signature& ours() const { return forward_.signatures.front(); }
  [[nodiscard]] const Signature& theirs() const { return backward_.signatures.front(); }

  template <class... Values>
  [[noreturn]] void refuse(fmt::format_string<const Values&...> pattern,
                           const Values&... details) const {
    fail(Code::bad_manifest, "{}, the backward of {}, {}", backward_.name, forward_.name,
         text(pattern, details...));
  }

  void check_kernels() const {
    if (!backward_.backward.kernel.empty()) refuse("can't have a backward of its own");
    for (const KernelSchema* kernel : {&forward_, &backward_}) {
      for (const Parameter& parameter : kernel->signatures.front().parameters) {
        if (parameter.role != Role::inout && parameter.role != Role::state) continue;
        fail(Code::bad_manifest,
             "{} can't have or be a backward, since it changes what it is given: {}", kernel->name,
             parameter.spelling);
      }
    }
  }

  void match(const Parameter& parameter) {
    const std::string& name = parameter.name;
    if (const Parameter* same = ours().find(name)) return match_value(*same, parameter);
    if (name.starts_with(gradient_prefix)) {
      if (const Parameter* subject = ours().find(name.substr(gradient_prefix.size()))) {
        return match_gradient(*subject, parameter);
      }
    }
    if (parameter.inferable) return;
    if (!parameter.default_value.empty()) return check_is_no_slip(parameter);
    std::vector<std::string> names;
    for (const Parameter& some : ours().parameters) {
      names.push_back(some.name);
      if (some.is_buffer()) names.push_back(std::string(gradient_prefix) + some.name);
    }
    refuse("takes {}, which is neither a parameter of {} nor the gradient of one{}", name,
           forward_.name, did_you_mean(name, names));
  }

  /// A scalar that is misspelt would keep its default, whatever the forward call gave.
  void check_is_no_slip(const Parameter& scalar) const {
    for (const Parameter& own : ours().parameters) {
      if (own.role != Role::scalar || own.inferable || own.type != scalar.type ||
          theirs().find(own.name) != nullptr) {
        continue;
      }
      refuse("takes {}, which no call of {} can set, and not {}; if they differ, take both",
             scalar.name, forward_.name, own.name);
    }
  }

  void match_value(const Parameter& own, const Parameter& their) {
    if (own.role == Role::scratch) {
      refuse("takes {}, which is scratch; make it an `out`, and list it in `saved`", own.name);
    }
    if (own.role == Role::computed || own.inferable) {
      if (their.inferable) return;
      refuse("takes {}, which callers of {} don't pass; infer or compute it here too", own.name,
             forward_.name);
    }
    if (their.role != (own.is_buffer() ? Role::in : Role::scalar)) {
      refuse("has {}, but must take {} as {}", their.spelling, own.name,
             own.is_buffer() ? "an `in`" : "a scalar");
    }
    add_pair(own, their);
  }

  void match_gradient(const Parameter& subject, const Parameter& gradient) {
    const bool is_saved = std::ranges::count(forward_.backward.saved, subject.name) != 0;
    const bool is_ever_real = std::ranges::any_of(forward_.signatures, [&](const Signature& some) {
      return schema::is_floating(some.parameters[subject.index].type.element);
    });
    if (!subject.is_buffer() || !subject.is_passed() || is_saved || !is_ever_real) {
      refuse("has {}, but {} has no gradient: only floating-point buffers do, unless `saved`",
             gradient.name, subject.spelling);
    }
    const Role wanted = subject.role == Role::in ? Role::out : Role::in;
    if (gradient.role != wanted) {
      refuse("has {}, but the gradient of an `{}` is an `{}`", gradient.spelling,
             to_string(subject.role), to_string(wanted));
    }
    add_pair(subject, gradient);
    forward_.backward.gradients.push_back({subject.name, gradient.name});
  }

  void add_pair(const Parameter& own, const Parameter& their) {
    if (own.optional && own.role == Role::in && !their.optional) {
      refuse("has {}, which must be `optional`, since {} is", their.spelling, own.name);
    }
    const std::optional<std::int64_t> count = sample_count(own, ours(), ours());
    const std::optional<std::int64_t> their_count = sample_count(their, theirs(), ours());
    if (count && their_count && count != their_count) {
      refuse("has {}, which is not the size of {}", their.spelling, own.spelling);
    }
    const auto spelling = [](const schema::Dimension& some) { return some.extent.source(); };
    if (std::ranges::is_permutation(own.dimensions, their.dimensions, {}, spelling, spelling) &&
        !std::ranges::equal(own.dimensions, their.dimensions, {}, spelling, spelling)) {
      refuse("has {}, whose extents are not in the order of {}", their.spelling, own.spelling);
    }
    pairs_.emplace_back(own.index, their.index);
  }

  /// One whose inputs are all integers has no gradient, and so needs none.
  void check_has_overload_for(const Signature& overload) const {
    const auto is_real_input = [&](const Gradient& gradient) {
      const Parameter& buffer = *overload.find(gradient.buffer);
      return buffer.role == Role::in && schema::is_floating(buffer.type.element);
    };
    if (std::ranges::none_of(forward_.backward.gradients, is_real_input)) return;
    const auto first_misfit = [&](const Signature& candidate) {
      return std::ranges::find_if(pairs_, [&](const auto& pair) {
        return overload.parameters[pair.first].type != candidate.parameters[pair.second].type;
      });
    };
    const auto nearest = std::ranges::max_element(backward_.signatures, {}, first_misfit);
    const auto misfit = first_misfit(*nearest);
    if (misfit == pairs_.end()) return;
    const Parameter& own = overload.parameters[misfit->first];
    refuse("has no overload in which {} is {}, as {} may be",
           theirs().parameters[misfit->second].name, to_string(own.type), own.name);
  }

  /// So a scalar that is left out of both calls has one value.
  void share_default(std::size_t own, std::size_t their) const {
    for (const Signature& overload : forward_.signatures) {
      const Parameter& from = overload.parameters[own];
      for (Signature& candidate : backward_.signatures) {
        Parameter& to = candidate.parameters[their];
        if (from.default_value.empty() || from.type != to.type) continue;
        if (!to.default_value.empty() && to.default_value != from.default_value) {
          refuse("has another default for {}", to.name);
        }
        if (to.default_value.empty()) to.default_number = from.default_number;
        to.default_value = from.default_value;
        if (!to.allowed) continue;
        const std::string objection =
            to.allowed->objection(to.name, to.type, to.default_value.data());
        if (!objection.empty()) refuse("can't inherit a default: {}", objection);
      }
    }
  }

  KernelSchema& forward_;
  KernelSchema& backward_;
  /// By index, each parameter of the forward kernel, and one that holds its value or its gradient.
  std::vector<std::pair<std::size_t, std::size_t>> pairs_;
};

std::vector<std::string> read_saved(const TomlValue& list, const Signature& signature) {
  std::vector<std::string> names;
  for (const TomlValue& item : list.one_or_more()) {
    const Parameter* output = signature.find(item.string());
    if (output == nullptr || output->role != Role::out) {
      item.refuse(text("saved has '{:.128}', which is not an `out` of this kernel", item.string()));
    }
    if (std::ranges::count(names, output->name) == 0) names.push_back(output->name);
  }
  return names;
}

}  // namespace

void read_backwards(std::span<const TomlValue> tables, std::span<KernelSchema> kernels) {
  std::unordered_map<std::string_view, KernelSchema*> by_name;
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    by_name[kernels[i].name] = &kernels[i];
    const TomlValue* name = tables[i].find("backward");
    if (name != nullptr) kernels[i].backward.kernel = name->string();
    if (const TomlValue* saved = tables[i].find("saved")) {
      if (name == nullptr) saved->refuse("outputs are `saved` for a `backward`, but there is none");
      kernels[i].backward.saved = read_saved(*saved, kernels[i].signatures.front());
    }
  }
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    const TomlValue* name = tables[i].find("backward");
    if (name == nullptr) continue;
    const auto backward = by_name.find(name->string());
    if (backward == by_name.end()) {
      std::vector<std::string> names;
      for (const KernelSchema& kernel : kernels) names.push_back(kernel.name);
      name->refuse(text("backward names '{:.128}', which is not a kernel of this plugin{}",
                        name->string(), did_you_mean(name->string(), names)));
    }
    name->blame([&] { BackwardMatcher(kernels[i], *backward->second).run(); });
  }
}

}  // namespace kerndock::manifest
