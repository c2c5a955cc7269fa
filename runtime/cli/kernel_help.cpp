#include "kernel_help.hpp"

#include <sstream>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "kerndock/error.hpp"
#include "kerndock/runtime.hpp"
#include "list.hpp"
#include "tools/run.hpp"

namespace kerndock::cli {

std::string describe_kernel(Config config, const std::string& name) {
  config.device = "cpu";
  config.preload.clear();
  config.log_file.clear();
  config.trace_file.clear();
  std::ostringstream out;
  try {
    // Only a compiler could tell the parameters of a kernel in a file.
    if (!tools::file_of(name).empty()) return "";
    const KernelInfo kernel = Runtime(config).kernel(name).info();
    out << "Kernel:\n";
    print_kernel(kernel, Detail::whole, out);
  } catch (const Error& error) {
    out << error.what() << '\n';
  }
  return printable(replace_all(out.view(), "\r\n", "\n"));
}

}  // namespace kerndock::cli
