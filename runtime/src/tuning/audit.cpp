#include "tuning/audit.hpp"

#include "backend/backends.hpp"
#include "compile/workspace.hpp"

namespace kerndock::tuning {

/// With no configuration, it is about the default.
News Audit::ask(const std::optional<Configuration>& configuration) {
  const backend::DeviceInfo cpu = backend::device_for(backend::device_with(ArrayView::on_host));
  if (!process_) {
    Setup setup = subject_.setup(cpu, options_);
    setup.is_audit = true;
    setup.globals = globals_;
    process_.emplace(setup);
  }
  Request request{Request::Kind::scrutiny, {}};
  if (configuration) request.entrants.push_back(subject_.entrant(*configuration, cpu));
  return process_->ask(request);
}

void Audit::give_up(std::string_view cause) {
  has_given_up_ = true;
  warnings_.push_back(
      text("the winner of {} wasn't checked for races or for overruns of shared memory, since {}",
           subject_.kernel.schema.full_name, cause));
}

std::optional<std::string> Audit::find_fault(const Configuration& configuration) try {
  if (has_given_up_) return std::nullopt;
  const News outcome = ask(configuration);
  if (outcome.kind == News::Kind::passed) return std::nullopt;
  if (is_default_sound_) return outcome.text;
  const News standard = ask(std::nullopt);
  is_default_sound_ = standard.kind == News::Kind::passed;
  if (is_default_sound_) return outcome.text;
  give_up("the default fails `kerndock check` too: " + standard.text);
  return std::nullopt;
} catch (const Error& error) {
  if (error.code() == Code::interrupted) throw;
  give_up("that takes the CPU: " +
          compile::summarize_failure(error.what(), subject_.plugin().location()));
  return std::nullopt;
}

}  // namespace kerndock::tuning
