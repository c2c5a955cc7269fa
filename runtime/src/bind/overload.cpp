#include "bind/overload.hpp"

#include <algorithm>
#include <string>
#include <vector>

namespace kerndock::bind {
namespace {

class Chooser {
 public:
  Chooser(const KernelSchema& kernel, std::span<const Argument> arguments,
          const Arrangement& arrangement)
      : kernel_(kernel), arguments_(arguments), arrangement_(arrangement) {}

  [[nodiscard]] const Signature& choose() const {
    std::vector<const Signature*> candidates;
    for (const Signature& signature : kernel_.signatures) candidates.push_back(&signature);
    for (const Argument& argument : arguments_) {
      if (argument.kind == Kind::type) keep_those_with(argument, candidates);
    }
    // With no choice left, each buffer is refused on its own, which says more.
    if (candidates.size() == 1) return *candidates.front();

    const Signature* best = nullptr;
    for (const Signature* candidate : candidates) {
      if (!buffers_fit(*candidate)) continue;
      if (best == nullptr || closeness(*candidate) > closeness(*best)) best = candidate;
    }
    if (best == nullptr) refuse_buffers(candidates);
    return *best;
  }

 private:
  [[nodiscard]] Argument given_for(const Parameter& parameter) const {
    const std::uint16_t place = arrangement_.place_of(parameter);
    return place != Arrangement::nowhere ? arguments_[place] : Argument{};
  }

  [[nodiscard]] bool decides(const Parameter& parameter) const {
    return parameter.is_buffer() && !parameter.type_name.empty() &&
           given_for(parameter).is_buffer();
  }

  void keep_those_with(const Argument& choice, std::vector<const Signature*>& candidates) const {
    const auto has_another = [&](const Signature* signature) {
      const schema::TypeBindings& types = signature->scope.types();
      return std::any_of(types.begin(), types.end(), [&](const schema::TypeBinding& binding) {
        return binding.name == choice.name && binding.type != choice.type;
      });
    };
    if (std::all_of(candidates.begin(), candidates.end(), has_another)) {
      refuse(kernel_, "{} = {} is not among its types, which are {}", choice.name,
             to_string(choice.type), spell_types(candidates));
    }
    std::erase_if(candidates, has_another);
  }

  [[nodiscard]] bool buffers_fit(const Signature& signature) const {
    return std::all_of(signature.parameters.begin(), signature.parameters.end(),
                       [&](const Parameter& parameter) {
                         return !decides(parameter) ||
                                schema::group_size(given_for(parameter).type, parameter.type) != 0;
                       });
  }

  /// How many arguments have exactly their parameter's type. A buffer outweighs every scalar.
  [[nodiscard]] std::size_t closeness(const Signature& signature) const {
    std::size_t score = 0;
    for (const Parameter& parameter : signature.parameters) {
      const Argument argument = given_for(parameter);
      if ((argument.kind == Kind::scalar || argument.is_buffer()) &&
          argument.type == parameter.type) {
        score += parameter.is_buffer() ? schema::max_parameters : 1;
      }
    }
    return score;
  }

  static std::string spell_types(std::span<const Signature* const> signatures) {
    std::vector<std::string> overloads;
    for (const Signature* signature : signatures) {
      std::vector<std::string> bindings;
      for (const auto& [name, type] : signature->scope.types()) {
        bindings.push_back(text("{} = {}", name, to_string(type)));
      }
      overloads.push_back(join(bindings, " with "));
    }
    return list_of(overloads, "or");
  }

  [[noreturn]] void refuse_buffers(std::span<const Signature* const> candidates) const {
    std::vector<std::string> given;
    for (const Parameter& parameter : kernel_.signatures.front().parameters) {
      if (!decides(parameter)) continue;
      given.push_back(text("{} holds {}", parameter.name, to_string(given_for(parameter).type)));
    }
    refuse(kernel_, "{}, but it takes {} for {} (wrong dtype)", list_of(given, "and"),
           kernel_.parameter_list(), spell_types(candidates));
  }

  const KernelSchema& kernel_;
  std::span<const Argument> arguments_;
  const Arrangement& arrangement_;
};

}  // namespace

const Signature& choose_overload(const KernelSchema& kernel, std::span<const Argument> arguments,
                                 const Arrangement& arrangement) {
  return Chooser(kernel, arguments, arrangement).choose();
}

}  // namespace kerndock::bind
