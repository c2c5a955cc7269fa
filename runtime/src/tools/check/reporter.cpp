#include "tools/check/reporter.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace kerndock::tools::check {
namespace {

/// For a fault that the inputs may be to blame for.
std::string advice(const Case& subject, const Fault& fault) {
  if (fault.kind != Fault::Kind::outside && fault.kind != Fault::Kind::crash) return "";
  for (const schema::Parameter& input : subject.signature->parameters) {
    if (input.role == Role::in && schema::is_integer(input.type) &&
        !subject.kernel->hints->ranges.contains(input.name)) {
      return text(" (if {} holds indices or divisors, give it a range in check.ranges)",
                  input.name);
    }
  }
  return "";
}

}  // namespace

void add_once(std::vector<std::string>& list, const std::string& item) {
  if (std::count(list.begin(), list.end(), item) == 0) list.push_back(item);
}

Reporter::Reporter(const schema::KernelSchema& kernel, std::string command, std::uint64_t seed,
                   std::vector<std::string> left_out)
    : command_(std::move(command)), seed_(seed) {
  name = kernel.full_name;
  skipped = std::move(left_out);
}

void Reporter::add(const Case& subject, std::size_t case_number, Fault fault,
                   const std::string& device) {
  for (CheckReport::Finding& earlier : findings) {
    if (earlier.fault.kind != fault.kind || earlier.fault.buffer != fault.buffer) continue;
    ++earlier.cases;
    return;
  }
  fault.message = without_name(fault.message) + advice(subject, fault);
  findings.push_back({std::move(fault), device, case_number, subject.description,
                      text("{} --kernel {} --case {} --seed {}", command_, subject.kernel->name,
                           case_number, seed_)});
}

std::string Reporter::without_name(const std::string& message) const {
  const std::string prefix = name + ": ";
  return message.starts_with(prefix) ? message.substr(prefix.size()) : message;
}

}  // namespace kerndock::tools::check
