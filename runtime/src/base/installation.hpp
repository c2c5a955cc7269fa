#pragma once

// Where Kerndock's own files are. They are found from the running code, so a prefix can be moved.

#include "base/file.hpp"

namespace kerndock {

fs::path bundled_plugin_folder();
fs::path worker_program();
fs::path tuner_program();
fs::path sdk_include_folder();
fs::path plugin_template_folder();

}  // namespace kerndock
