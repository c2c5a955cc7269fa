#pragma once

// A call as it is typed on a command line: `a=2 x=1,2,3 y=@y.npy out=@out.npy`.

#include <deque>
#include <span>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "bind/binding.hpp"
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
Array read_array(const std::string& value, const Wanted& wanted);

/// Gives each value its parameter's type, and allocates the outputs that weren't given.
class CommandLineCall {
 public:
  /// `assignments` must outlive it. `sms` is the device's. With `Absent::any_buffer`, it allocates
  /// nothing, and buffers that weren't given stay absent.
  CommandLineCall(const schema::KernelSchema& kernel, const Launch& launch,
                  std::span<const Assignment> assignments, int sms,
                  bind::Absent may_be_absent = bind::Absent::outputs);
  CommandLineCall(const CommandLineCall&) = delete;
  CommandLineCall& operator=(const CommandLineCall&) = delete;
  ~CommandLineCall() = default;

  /// What the values were read for. They may fit others too, so it must be given to `bind_call`.
  [[nodiscard]] const schema::Signature& signature() const { return signature_; }
  /// They refer to this object.
  [[nodiscard]] std::span<const Argument> arguments() const { return arguments_; }

  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

  /// The result refers to this object.
  [[nodiscard]] std::unique_ptr<bind::Call> bind(const Launch& launch, int sms) const;

  /// The `out` and `inout` buffers, in the schema's order. It leaves the arguments spent.
  std::vector<Output> take_outputs();

 private:
  /// What has been given for one parameter or extent.
  struct Value {
    std::string_view name;
    Array array;
    bool is_null = false;
  };

  void take(const Assignment& assignment);
  void add_destination(const std::string& name, const fs::path& file);
  void add(const schema::Parameter* parameter, Value value);
  void allocate_outputs(const Launch& launch, int sms);
  [[nodiscard]] Value* find(std::string_view name);

  const schema::KernelSchema& kernel_;
  const schema::Signature& signature_;
  bind::Absent may_be_absent_;
  std::deque<Value> values_;
  std::vector<Assignment> destinations_;
  std::vector<Argument> arguments_;
  std::vector<std::string> warnings_;
};

}  // namespace kerndock::tools
