#include "graph/compiler/compiler.hpp"

#include <system_error>

#include "base/text.hpp"
#include "graph/compiler/planner.hpp"

namespace kerndock::graph {

Compiler::Compiler(const Config& config, const compile::Cache& cache, const Log& log)
    : config_(config), log_(log), store_(cache, log) {
  mind_the_main_threads_exit();
}

Compiler::~Compiler() {
  if (has_started_any_) wait_for_background(this);
}

std::string Compiler::why_off(const backend::DeviceInfo& device) const {
  if (!device.can.has_graphs) return text("{} runs calls one by one", device.name);
  if (!config_.optimize_graphs) return "graphs.optimize is false";
  if (!config_.jit) return "jit.enabled is false";
  return device.can.assembles ? "" : "the driver has no assembler";
}

void Compiler::run(Job& job) {
  try {
    PlanMaker planner(job.device, store_);
    for (auto& [part, plan] : job.plans) planner.complete(plan);
  } catch (const Error& error) {
    if (error.code() == Code::interrupted && !job.is_abandoned) throw;
    job.failure = error.what();
  } catch (const std::exception& error) {
    job.failure = error.what();
  }
  job.is_done = true;
}

void Compiler::start(const std::shared_ptr<Job>& job) try {
  has_started_any_ = true;
  job->work = [this, &own = *job] {
    const LogDiversion diversion(own.messages);
    run(own);
  };
  run_in_background(job, this);
} catch (const std::system_error& error) {
  job->failure = text("no thread could be started: {}", error.what());
  job->is_done = true;
}

}  // namespace kerndock::graph
