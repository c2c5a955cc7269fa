#include "command/command.hpp"

#include <algorithm>
#include <concepts>

#include "base/fail.hpp"
#include "command/uses.hpp"

namespace kerndock::command {

const KernelCall* Command::call() const {
  return tree() != nullptr ? &tree()->root() : std::get_if<KernelCall>(&work_);
}

registry::KernelEntry* Command::kernel() const {
  return call() != nullptr ? &call()->kernel() : nullptr;
}

registry::LoadedPlugin* Command::plugin() const {
  if (const auto* write = std::get_if<GlobalWrite>(&work_)) return &write->plugin();
  return kernel() != nullptr ? &kernel()->plugin : nullptr;
}

std::span<const std::string_view> Command::fixed_names() const {
  if (std::holds_alternative<Copy>(work_)) return Copy::argument_names;
  if (std::holds_alternative<Fill>(work_)) return Fill::argument_names;
  return GlobalWrite::argument_names;
}

std::optional<std::size_t> Command::place_of(std::string_view name) const {
  if (const KernelCall* call = this->call()) {
    const schema::Parameter* parameter = call->call().signature->find(name);
    const std::size_t place = parameter != nullptr ? call->arrangement().place_of(*parameter)
                                                   : bind::Arrangement::nowhere;
    return place != bind::Arrangement::nowhere ? std::optional(place) : std::nullopt;
  }
  const std::span<const std::string_view> names = fixed_names();
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) {
    fail(Code::bad_argument, "{}: it has no argument called '{}'", this->name(), name);
  }
  return found - names.begin();
}

std::string_view Command::name_at(std::size_t place) const {
  const KernelCall* call = this->call();
  if (call == nullptr) return fixed_names()[place];
  const std::vector<schema::Parameter>& parameters = call->call().signature->parameters;
  return std::find_if(parameters.begin(), parameters.end(),
                      [&](const schema::Parameter& parameter) {
                        return call->arrangement().place_of(parameter) == place;
                      })
      ->name;
}

bool Command::check(std::span<const Argument> arguments) {
  bool is_resized = true;
  visit([&]<class Kind>(Kind& work) {
    if constexpr (std::same_as<Kind, KernelCall>) {
      if (!work.fits(arguments)) work = KernelCall(work.kernel(), work.device(), arguments);
      is_resized = work.check(launch_, arguments);
    } else if constexpr (std::same_as<Kind, CallTree>) {
      memory::Instance& instance = work.instance();
      if (!work.fits(arguments)) work = CallTree(work.callee(), work.root().device(), arguments);
      work.give(instance);
      is_resized = work.check(launch_, arguments);
    } else {
      work.check(arguments);
    }
  });
  return is_resized;
}

void Command::for_each_call(const std::function<void(const KernelCall&)>& visit) const {
  if (tree() != nullptr) return tree()->for_each_call(visit);
  if (call() != nullptr) visit(*call());
}

void Command::add_uses(std::vector<memory::Use>& uses) const {
  call() != nullptr ? command::add_uses(*call(), effects(), uses)
                    : command::add_uses(effects().touches, uses);
}

void Command::emit(backend::Sink& sink, std::byte* scratch, memory::TextureSource& textures) {
  visit([&]<class Kind>(Kind& work) {
    if constexpr (std::same_as<Kind, KernelCall> || std::same_as<Kind, CallTree>) {
      work.emit(sink, scratch, textures);
    } else if constexpr (!std::same_as<Kind, GlobalWrite>) {
      work.emit(sink);
    }
  });
}

}  // namespace kerndock::command
