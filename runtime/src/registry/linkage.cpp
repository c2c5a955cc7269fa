#include "registry/linkage.hpp"

#include "registry/kernel_tuning.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/serial.hpp"
#include "bind/step_arguments.hpp"
#include "config/settings.hpp"
#include "manifest/callee_name.hpp"

namespace kerndock::registry {

std::string describe_circle(std::span<const std::string> circle) {
  return text("its requirements are circular: {} requires {}", join(circle, " requires "),
              circle.front());
}

void Callee::load_all(backend::Device& device) const {
  kernel->load_all(device);
  if (kernel->tuning) kernel->tuning->load_all(device);
  for (const schema::Step& step : kernel->schema.signatures.front().steps) {
    with_context(kernel->schema.full_name, [&] { linkage->find(step.callee).load_all(device); });
  }
}

Linkage::Linkage(LoadedPlugin& own, std::span<const std::shared_ptr<LoadedPlugin>> others,
                 const Deployment& deployment, std::uint32_t vintage)
    : serial(next_serial()), own_(own), deployment_(deployment) {
  for (const std::shared_ptr<LoadedPlugin>& other : others) {
    const Linkage& theirs = other->linkage();
    others_.push_back({other, theirs.shared_from_this()});
    reached_.insert(other->name());
    reached_.insert(theirs.reached_.begin(), theirs.reached_.end());
  }
  if (reached_.contains(own.name())) {
    fail(Code::bad_plugin, "{}", describe_circle(path_to(own.name())));
  }
  const auto find_for_step = [&](std::string_view name) {
    const auto [kernel, linkage] = find(name);
    return bind::StepCallee{&kernel->schema,
                            linkage != this ? linkage->expansion_of(*kernel) : bind::Expansion{}};
  };
  expansions_ = bind::check_steps(own.plugin().manifest(), find_for_step, vintage);
}

std::vector<std::string> Linkage::path_to(const std::string& name) const {
  std::vector<std::string> path{own_.name()};
  for (const Other& other : others_) {
    if (other.plugin->name() == name) break;
    if (!other.linkage->reached_.contains(name)) continue;
    for (std::string& next : other.linkage->path_to(name)) path.push_back(std::move(next));
    break;
  }
  return path;
}

Callee Linkage::find(std::string_view name) const {
  const manifest::Manifest& caller = own_.plugin().manifest();
  const manifest::CalleeName callee =
      caller.is_of_deployment
          ? manifest::split_callee_name(deployment_.pipelines_callees.find(name)->second, caller)
          : manifest::read_callee_name(name, caller);
  const auto other = std::ranges::find_if(
      others_, [&](const Other& some) { return some.plugin->name() == callee.plugin; });
  const bool is_own = other == others_.end();
  LoadedPlugin& owner = is_own ? own_ : *other->plugin;
  const manifest::Manifest& theirs = owner.plugin().manifest();
  const schema::KernelSchema& kernel = manifest::find_callee(callee, theirs, caller);
  if (!is_own && !config::admits(deployment_.config, callee.plugin, callee.kernel)) {
    fail(Code::not_found, "the deployment's allow and deny lists leave out {}", kernel.full_name);
  }
  return {&owner.kernels()[&kernel - theirs.kernels.data()], is_own ? this : other->linkage.get()};
}

const bind::Expansion& Linkage::expansion_of(const KernelEntry& own) const {
  return expansions_[&own - own_.kernels().data()];
}

void Linkage::check_could_call(const std::shared_ptr<LoadedPlugin>& fresh) const {
  std::vector<std::shared_ptr<LoadedPlugin>> others;
  for (const Other& other : others_) {
    others.push_back(other.plugin->name() == fresh->name() ? fresh : other.plugin);
  }
  if (std::ranges::count(others, fresh) == 0) return;
  std::ignore = Linkage(own_, others, deployment_, own_.vintage());
  try {
    Linkage(own_, others, deployment_, fresh->vintage()).check_reads_steps_alike(fresh->vintage());
  } catch (const Error& error) {
    own_.log().warn(
        "a new runtime will refuse or misread {}, unless that passes {}'s settings by name: {}",
        own_.name(), fresh->name(), error.what());
  }
}

void Linkage::check_reads_steps_alike(std::uint32_t vintage) const {
  for (const schema::KernelSchema& kernel : own_.plugin().manifest().kernels) {
    const schema::Signature& caller = kernel.signatures.front();
    for (const schema::Step& step : caller.steps) {
      const schema::KernelSchema& callee = find(step.callee).kernel->schema;
      const bind::StepArguments now(step, caller, callee, own_.vintage());
      const bind::StepArguments later(step, caller, callee, vintage);
      if (std::ranges::equal(now.list(), later.list(), {}, &Argument::name, &Argument::name)) {
        continue;
      }
      fail(Code::bad_manifest, "the arguments of '{:.80}' would go to other parameters",
           step.spelling);
    }
  }
}

bool Linkage::is_of(std::span<const std::shared_ptr<LoadedPlugin>> others) const {
  return std::ranges::equal(others_, others, [](const Other& known, const auto& plugin) {
    return known.linkage.get() == &plugin->linkage();
  });
}

}  // namespace kerndock::registry
