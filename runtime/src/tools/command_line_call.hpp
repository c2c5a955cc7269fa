#pragma once

// A call as it is typed on a command line: `a=2 x=1,2,3 y=@y.npy out=@out.npy`.

#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "kerndock/call_plan.hpp"
#include "kerndock/error.hpp"
#include "kerndock/plugin_info.hpp"
#include "tools/arrays/input_files.hpp"
#include "tools/arrays/pictures.hpp"
#include "tools/arrays/table.hpp"

namespace kerndock::tools {

/// `NAME=VALUE`.
struct Assignment {
  std::string name;
  std::string value;
};

/// A buffer that the kernel writes.
struct Output {
  std::string name;
  Array values;
  fs::path file;  ///< Where it goes. Empty if it is to be printed.
};

/// Reads a buffer's `1,2;3,4`, `@FILE` or `zeros:SHAPE`.
Array read_array(const std::string& value, const Wanted& wanted, const InputFiles& files = {});

/// Reads each value as its parameter's type. It is given the runtime's rules as functions, since
/// `check` has a schema and no `Kernel`.
class CommandLineCall {
 public:
  /// As `Kernel::choose_overload`.
  using ChooseOverload = std::function<std::size_t(std::span<const Argument>)>;
  /// As `Stream::plan`.
  using PlanOutputs = std::function<CallPlan(std::span<const Argument>)>;

  /// `assignments` must outlive it. `gives_grid` says that the call has a grid of its own.
  CommandLineCall(KernelInfo kernel, std::span<const Assignment> assignments,
                  const ChooseOverload& choose, bool gives_grid = false,
                  PictureOptions pictures = {}, InputFiles files = {});
  CommandLineCall(const CommandLineCall&) = delete;
  CommandLineCall& operator=(const CommandLineCall&) = delete;
  ~CommandLineCall() = default;

  /// The one that the values were read for.
  [[nodiscard]] std::size_t overload() const { return overload_; }
  /// They refer to this object, and name that overload's types, since the values may fit others.
  [[nodiscard]] std::span<const Argument> arguments() const { return arguments_; }

  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

  /// Passes the arguments to something that supplies the buffers which they leave out. If that
  /// refuses them, and one has no size, the error says how to type it.
  template <class Supply>
  auto pass_to(const Supply& supply) const {
    try {
      return supply(arguments());
    } catch (const Error&) {
      refuse_outputs_without_sizes();
      throw;
    }
  }

  /// Completes the arguments, with zeros in the host's memory for each output that they leave out.
  void allocate_outputs(const PlanOutputs& plan);

  /// The `out` and `inout` buffers, in the schema's order. It leaves the arguments spent.
  std::vector<Output> take_outputs();
  /// Writes one of those to its file. With several `channels`, they are a dimension added at its
  /// end.
  void save(const Output& output, Channels channels);

  [[nodiscard]] const Pictures& pictures() const { return pictures_; }

 private:
  /// What has been given for one parameter or extent.
  struct Value {
    std::string_view name;
    Array array;
  };

  void choose_types(std::span<const Assignment> assignments, const ChooseOverload& choose);
  void take(const Assignment& assignment);
  void add_destination(const std::string& name, const fs::path& file);
  void add(Value value, bool for_buffer);
  void refuse_outputs_without_sizes() const;
  Wanted wanted_for(const ParameterInfo& parameter, const std::string& file);
  [[nodiscard]] bool has_no_old_contents(const ParameterInfo& parameter) const;
  [[nodiscard]] bool has_argument(std::string_view name) const;

  KernelInfo kernel_;
  bool is_overridden_;
  Pictures pictures_;
  InputFiles files_;
  std::size_t overload_ = 0;
  std::shared_ptr<const void> names_;  ///< Keeps alive those that came from a plan.
  std::deque<Value> values_;
  std::vector<Assignment> destinations_;
  std::vector<Argument> arguments_;
  std::vector<std::string> warnings_;
};

}  // namespace kerndock::tools
