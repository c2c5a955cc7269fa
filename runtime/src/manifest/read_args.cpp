#include "manifest/read_args.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "manifest/meta.hpp"

namespace kerndock::manifest {
namespace {

using schema::Allowed;

/// Reads what `args` says of one scalar.
class ScalarReader {
 public:
  ScalarReader(const TomlValue& table, schema::Parameter& scalar)
      : table_(table), scalar_(scalar), element_(scalar.type.element) {}

  void read() {
    if (const std::optional<Allowed> allowed = read_allowed()) {
      scalar_.allowed = std::make_shared<Allowed>(*allowed);
    }
    if (const TomlValue* value = table_.find("default")) read_default(*value);
  }

 private:
  struct Bound {
    Allowed::Exact value;
    std::string spelling;
  };

  /// Converts one lane, as a call's would be.
  void store(const TomlValue& value, void* target) const {
    schema::Number number;
    if (value.kind() == TomlValue::Kind::boolean && element_ == Element::boolean) {
      number = std::int64_t{value.boolean() ? 1 : 0};
    } else if (value.kind() == TomlValue::Kind::integer) {
      number = value.integer();
    } else {
      number = value.number();
    }
    if (schema::store_number(number, element_, target)) return;
    value.refuse(text("{}: {} = {}, which doesn't fit in {}", scalar_.name, value.key(),
                      schema::spell_number(number, Element::f64), to_string(scalar_.type)));
  }

  [[nodiscard]] Bound read_bound(const TomlValue& value) const {
    if (schema::is_complex(element_)) {
      value.refuse(text("{} is complex, so it has no min, max or choices", scalar_.name));
    }
    std::array<std::byte, 8> bytes{};
    store(value, bytes.data());
    const Allowed::Exact exact = Allowed::load(element_, bytes.data());
    if (std::isnan(exact)) value.refuse(text("{}: {} can't be nan", scalar_.name, value.key()));
    return {exact, schema::spell_number(schema::load_number(element_, bytes.data()), element_)};
  }

  void read_choices(const TomlValue& choices, Allowed& allowed) const {
    if (choices.members().empty() || choices.members().size() > max_choices) {
      choices.refuse(text("{} has from 1 to {} choices, not {}", scalar_.name, max_choices,
                          choices.members().size()));
    }
    if (scalar_.type.lanes > 1) {
      choices.refuse(text("{} is a vector, so it has no choices", scalar_.name));
    }
    std::vector<std::string> words;
    for (const TomlValue& choice : choices.members()) {
      const Bound bound = read_bound(choice);
      if (bound.value < allowed.min || bound.value > allowed.max) {
        choice.refuse(text("{}: the choice {:.80} = {}, but must be {}", scalar_.name, choice.key(),
                           bound.spelling, allowed.wording));
      }
      allowed.choices.push_back(bound.value);
      words.push_back(text("{} ({:.80})", bound.spelling, choice.key()));
    }
    allowed.wording = list_of(words, "or");
  }

  [[nodiscard]] std::optional<Allowed> read_allowed() const {
    Allowed allowed;
    std::vector<std::string> words;
    if (const TomlValue* min = table_.find("min")) {
      const Bound bound = read_bound(*min);
      allowed.min = bound.value;
      words.push_back("at least " + bound.spelling);
    }
    if (const TomlValue* max = table_.find("max")) {
      const Bound bound = read_bound(*max);
      if (bound.value < allowed.min) max->refuse(text("{}: max is less than min", scalar_.name));
      allowed.max = bound.value;
      words.push_back("at most " + bound.spelling);
    }
    allowed.wording = list_of(words, "and");
    if (const TomlValue* choices = table_.find("choices")) read_choices(*choices, allowed);
    return allowed.wording.empty() ? std::nullopt : std::optional(allowed);
  }

  /// `value` itself, unless it is the name of a choice.
  [[nodiscard]] const TomlValue& resolve_choice(const TomlValue& value) const {
    const TomlValue* choices = table_.find("choices");
    if (choices == nullptr || value.kind() != TomlValue::Kind::string) return value;
    if (const TomlValue* choice = choices->find(value.string())) return *choice;
    value.refuse(text("{}: the default '{:.80}' is not among its choices, which are {}",
                      scalar_.name, value.string(), scalar_.allowed->wording));
  }

  void read_default(const TomlValue& value) {
    if (scalar_.inferable) {
      value.refuse(text("{} is inferred from the buffers, so it has no default", scalar_.name));
    }
    const Type type = scalar_.type;
    const std::span<const TomlValue> lanes = resolve_choice(value).one_or_more();
    if (lanes.size() != type.lanes) {
      value.refuse(text("{} is {}, so its default is {}, not {}", scalar_.name, to_string(type),
                        counted(type.lanes, "number"), lanes.size()));
    }
    std::vector<std::int64_t> words((type.size + 7) / 8);
    auto* target = reinterpret_cast<std::byte*>(words.data());
    for (const TomlValue& lane : lanes) {
      store(lane, target);
      target += type.size / type.lanes;
    }
    if (scalar_.allowed) {
      const std::string objection = scalar_.allowed->objection(scalar_.name, type, words.data());
      if (!objection.empty()) value.refuse("by default, " + objection);
    }
    scalar_.default_value = std::move(words);
    scalar_.default_number = to_meta(resolve_choice(value));
  }

  const TomlValue& table_;
  schema::Parameter& scalar_;
  const Element element_;
};

[[noreturn]] void refuse_arg(const TomlValue& arg, const schema::Signature& signature) {
  std::vector<std::string> names;
  for (const schema::Parameter& parameter : signature.parameters) names.push_back(parameter.name);
  arg.refuse(text("args has '{:.80}', which is not a parameter{}", arg.key(),
                  did_you_mean(arg.key(), names)));
}

}  // namespace

void read_args(const TomlValue& args, schema::Signature& signature) {
  for (const TomlValue& arg : args.members()) {
    const schema::Parameter* parameter = signature.find(arg.key());
    if (parameter == nullptr) refuse_arg(arg, signature);
    arg.allow_only({"default", "min", "max", "choices", "doc", "meta"});
    const bool is_number =
        parameter->role == Role::scalar && parameter->type.element != Element::bytes;
    for (const TomlValue& value : arg.members()) {
      if (value.key() == "doc") {
        std::ignore = value.string();
      } else if (value.key() == "meta") {
        std::ignore = value.members();
      } else if (!is_number) {
        value.refuse(text("only a number that callers pass has `{}`, and not {}", value.key(),
                          parameter->spelling));
      }
    }
    ScalarReader(arg, signature.parameters[parameter->index]).read();
  }
}

}  // namespace kerndock::manifest
