#include "tools/check/gradient_case.hpp"

#include <algorithm>
#include <deque>

#include "base/fail.hpp"
#include "bind/limits.hpp"
#include "tools/check/reals.hpp"

namespace kerndock::tools::check {
namespace {

/// The parameter of `forward` whose value, or whose gradient, its backward has in `name`; or null.
const schema::Parameter* counterpart(const Case& forward, std::string_view name) {
  const std::vector<Gradient>& gradients = forward.kernel->backward.gradients;
  const auto gradient = std::ranges::find(gradients, name, &Gradient::parameter);
  return forward.signature->find(gradient != gradients.end() ? gradient->buffer : name);
}

/// How many bytes `wide` adds to the parameters. 0 unless it holds their values, and only widens
/// coarse types.
std::size_t widening(const schema::Signature& own, const schema::Signature& wide) {
  std::size_t added = 0;
  for (const schema::Parameter& parameter : own.parameters) {
    const Type from = parameter.type;
    const Type to = wide.parameters[parameter.index].type;
    if (from == to) continue;
    const bool is_wide = to.element == Element::f32 || to.element == Element::f64;
    if (!precision_of(from.element).is_coarse() || !is_wide || from.lanes != to.lanes) return 0;
    added += to.size - from.size;
  }
  return added;
}

}  // namespace

Case backward_case(const Case& forward, const schema::KernelSchema& backward, const Nulls& nulls) {
  struct Owner {
    std::shared_ptr<const void> scalars;
    std::deque<Layout> layouts;
  };
  const auto owner = std::make_shared<Owner>(Owner{forward.owner, {}});
  const std::unique_ptr<bind::Call> call = forward.bind();
  Case made{&backward, nullptr, forward.description, {}, {}, owner, {}, forward.globals, {}};
  for (const schema::Parameter& parameter : backward.signatures.front().parameters) {
    made.contents.emplace_back();
    const schema::Parameter* own = counterpart(forward, parameter.name);
    if (own == nullptr || !parameter.is_passed() || !own->is_passed() || own->inferable) continue;
    Argument argument = Argument::null();
    if (!own->is_buffer()) {
      argument = *std::ranges::find(forward.arguments, own->name, &Argument::name);
    } else if (!nulls[parameter.index] && call->bound[own->index].kind != Argument::Kind::null) {
      const Layout theirs = call->layout_of(*own);
      if (theirs.count() > theirs.reach()) call->refuse("{} has elements that overlap", own->name);
      const Layout& layout =
          owner->layouts.emplace_back(parameter.is_strided() ? theirs : Layout(theirs.shape()));
      argument = stand_in(parameter, layout.count());
      argument.type = own->type;
      argument.layout = &layout;
      argument.contiguous = layout.contiguous();
    }
    argument.name = parameter.name;
    made.arguments.push_back(argument);
  }
  const std::unique_ptr<bind::Call> bound = made.bind();
  bind::check_limits(*bound, schema::Limits{});
  made.signature = bound->signature;
  return made;
}

std::optional<GradientCase::Pair> widened(const GradientCase::Pair& pair, const Nulls& nulls) try {
  const schema::Signature& own = *pair.forward.signature;
  const auto gain = [&](const schema::Signature& other) { return widening(own, other); };
  const schema::Signature& wide =
      *std::ranges::max_element(pair.forward.kernel->signatures, {}, gain);
  if (gain(wide) == 0) return std::nullopt;

  Case forward = pair.forward;
  forward.signature = &wide;
  forward.contents.assign(wide.parameters.size(), "");
  for (Argument& argument : forward.arguments) {
    if (argument.is_buffer()) argument.type = wide.find(argument.name)->type;
  }
  Case backward = backward_case(forward, *pair.backward.kernel, nulls);
  return GradientCase::Pair{std::move(forward), std::move(backward)};
} catch (const Error&) {
  return std::nullopt;
}

std::vector<Gradient> gradients_to_compare(const schema::KernelSchema& kernel,
                                           const schema::Signature& signature,
                                           const schema::KernelSchema& backward) {
  std::vector<Gradient> gradients = kernel.backward.gradients;
  std::erase_if(gradients, [&](const Gradient& gradient) {
    const schema::Parameter& buffer = *signature.find(gradient.buffer);
    return buffer.role != Role::in || !schema::is_floating(buffer.type.element) ||
           backward.hints->ignore.contains(gradient.parameter);
  });
  return gradients;
}

std::string spell_types(const schema::Signature& signature) {
  std::vector<std::string> words;
  for (const auto& [name, type] : signature.scope.types()) {
    words.push_back(text("{} = {}", name, to_string(type)));
  }
  return join(words, " with ");
}

}  // namespace kerndock::tools::check
