#pragma once

// Running the cases that compare one kernel's backward with finite differences, and reporting them.

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <tuple>

#include "registry/loaded_plugin.hpp"
#include "tools/check/gradient_cases.hpp"
#include "tools/check/reporter.hpp"
#include "tools/check/trial.hpp"

namespace kerndock::tools::check {

/// For a kernel with no backward, it does nothing. Once a kernel has a fault of another kind, it
/// starts nothing more.
class GradientCheck {
 public:
  /// Its cases are numbered from `first_number`.
  GradientCheck(registry::KernelEntry& kernel, std::uint64_t seed, std::size_t first_number,
                std::optional<std::size_t> only_case, Reporter& report);

  [[nodiscard]] std::size_t case_count() const { return cases_.list.size(); }

  void run_on_cpu(const std::shared_ptr<Context>& context, unsigned seconds);
  void add_gpu_trials(std::vector<Trial>& trials);
  /// `outcomes` are those of all the trials.
  void take_gpu_outcomes(std::span<const Outcome> outcomes, const std::string& gpu);
  /// Says what was compared, and what was not.
  void finish();

 private:
  struct Standing {
    const GradientCase* subject = nullptr;
    bool has_run = false;
    bool failed = false;
    std::optional<std::size_t> gpu_trial{};
  };

  /// Of one gradient of one overload on one device.
  struct Tally {
    std::size_t agreed = 0;
    std::size_t coarse = 0;      ///< Of those that agreed.
    std::size_t by_default = 0;  ///< Likewise.
    std::size_t obstructed = 0;
    std::string obstacle{};
  };

  [[nodiscard]] bool has_other_faults() const;
  bool load_cpu_code(Context& context);
  void conclude(Standing& standing, const Outcome& outcome, const std::string& device);
  void report_on(const GradientCase& example, const std::string& device);

  registry::KernelEntry& kernel_;
  Reporter& report_;
  std::size_t first_number_;
  GradientCases cases_;
  std::vector<Standing> open_;
  std::vector<std::string> devices_;
  std::map<std::tuple<std::string, const schema::Signature*, std::string>, Tally> tallies_;
  /// The gradients that have a fault, on any device.
  std::set<std::pair<const schema::Signature*, std::string>> wrong_;
};

}  // namespace kerndock::tools::check
