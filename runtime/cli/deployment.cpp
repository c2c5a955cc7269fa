// The reports of `config`, `sign`, `lock` and `doctor`, for people. json.cpp has them for programs.

#include "base/text.hpp"
#include "print.hpp"
#include "tuned.hpp"

namespace kerndock::cli {

void print(const tools::ConfigReport& report, std::ostream& out) {
  for (const auto& [key, value, origin] : report.settings) {
    out << text("{:48} # {}\n", text("{} = {}", key, value), origin);
  }
  print_tuned(report.tuned, "# ", out);
}

void print(const tools::SignReport& report, std::ostream& out) {
  for (const fs::path& file : report.files) out << text("wrote {}\n", file.native());
}

void print(const tools::LockReport& report, std::ostream& out) {
  out << text("locked {}{} in {}\n", counted(std::ssize(report.lock.plugins), "plugin"),
              report.lock.tuning.empty() ? "" : " and the tuning file", report.file.native());
}

void print(const tools::DoctorReport& report, std::ostream& out) {
  out << text("driver: {}\nNVRTC: {}\nnvJitLink: {}\ncache: {}\n", report.driver, report.nvrtc,
              report.nvjitlink, report.cache);
  for (const std::string& note : report.notes) out << text("note: {}\n", note);
  for (const auto& [info, limits, memory] : report.devices) {
    out << text("{}{}: {}", info.name, info.name == report.chosen ? " (chosen)" : "", info.model);
    if (info.can.runs_gpu_code) out << text(", sm_{}, {} multiprocessors", info.arch, info.sms);
    out << text(", {} of {} MiB free\n", memory.device_free >> 20, memory.device_total >> 20);
    out << text("  block {}, {} threads, {} bytes shared; grid {}; cluster {}\n",
                schema::spell_axes(limits.block), limits.threads, limits.shared,
                schema::spell_axes(limits.grid), limits.cluster);
  }
  for (const tools::DoctorReport::Plugin& plugin : report.plugins) {
    out << text("plugin {}: {} of {} can run (version {} at {})\n", plugin.name,
                plugin.kernels - plugin.problems.size(),
                counted(static_cast<std::int64_t>(plugin.kernels), "kernel"), plugin.version,
                plugin.location);
    for (const std::string& problem : plugin.problems) out << "  " << problem << '\n';
  }
  for (const std::string& problem : report.problems) out << "problem: " << problem << '\n';
  out << (report.failed() ? "The deployment can't run.\n" : "The deployment can run.\n");
}

}  // namespace kerndock::cli
