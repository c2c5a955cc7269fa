#pragma once

// The tools' reports, for people.

#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "base/encoding.hpp"
#include "tools/bench.hpp"
#include "tools/build.hpp"
#include "tools/cache.hpp"
#include "tools/check.hpp"
#include "tools/checksum.hpp"
#include "tools/deployment.hpp"
#include "tools/header.hpp"
#include "tools/inspect.hpp"
#include "tools/new.hpp"
#include "tools/run.hpp"
#include "tools/sign.hpp"
#include "tools/tune.hpp"
#include "tools/tuned_listing.hpp"

namespace kerndock::cli {

void print(const tools::RunReport& report, std::ostream& out);
void print(const tools::BuildReport& report, std::ostream& out);
void print(const tools::CacheReport& report, std::ostream& out);
void print(const tools::CheckReport& report, std::ostream& out);
void print(const tools::BenchReport& report, std::ostream& out);
void print(const tools::TuneCommandReport& report, std::ostream& out);
void print(const tools::ConfigReport& report, std::ostream& out);
void print(const tools::ChecksumReport& report, std::ostream& out);
void print(const tools::HeaderReport& report, std::ostream& out);
void print(const tools::SignReport& report, std::ostream& out);
void print(const tools::LockReport& report, std::ostream& out);
void print(const tools::DoctorReport& report, std::ostream& out);
void print(const tools::NewReport& report, std::ostream& out);
void print(const tools::InspectReport& report, std::ostream& out);

template <class Report>
void print_warnings(const Report& report, std::ostream& out) {
  if constexpr (requires { report.warnings; }) {
    for (const std::string& warning : report.warnings) {
      out << "kerndock: warning: " + printable(warning) + "\n";
    }
  }
}

/// The text in an array of bytes, if that is printable, ends in a NUL, and is all that it holds.
std::optional<std::string> as_text(const tools::Array& array);

}  // namespace kerndock::cli
