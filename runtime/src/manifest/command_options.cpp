#include "manifest/command_options.hpp"

#include <array>

#include "base/shell_words.hpp"
#include "base/text.hpp"

namespace kerndock::manifest {
namespace {

constexpr CommandOption not_nvccs(CommandOption::Kind kind, std::string_view name,
                                  std::string_view other_name = {}) {
  return {.kind = kind, .name = name, .other_name = other_name, .is_nvccs = false};
}

}  // namespace

OptionMatch match_option(std::string_view word) {
  using enum CommandOption::Kind;
  static constexpr auto options = std::to_array<CommandOption>({
      {define, "-D", "--define-macro"},
      {undefine, "-U", "--undefine-macro"},
      {folder, "-I", "--include-path"},
      {system_folder, "-isystem", "--system-include"},
      {header, "-include", "--pre-include"},
      {options_file, "-optf", "--options-file"},
      {for_host, "-Xcompiler", "--compiler-options"},
      {standard, "-std", "--std"},
      {arch, "-arch", "--gpu-architecture"},
      {arch, "-gencode", "--generate-code"},
      {arch, "-code", "--gpu-code"},
      {linking, "-rdc", "--relocatable-device-code"},
      {linking, "-dc", "--device-c", false},
      {code, "--use_fast_math", "-use_fast_math", false},
      {code, "--ftz", "-ftz"},
      {code, "--fmad", "-fmad"},
      {code, "--prec-div", "-prec-div"},
      {code, "--prec-sqrt", "-prec-sqrt"},
      {code, "--maxrregcount", "-maxrregcount"},
      {code, "--Ofast-compile", "-Ofc"},
      {code, "--restrict", "-restrict", false},
      {code, "--extra-device-vectorization", "-extra-device-vectorization", false},
      {code, "--expt-relaxed-constexpr", "-expt-relaxed-constexpr", false},
      {code, "--expt-extended-lambda", "-expt-extended-lambda", false},
      {code, "--extended-lambda", "-extended-lambda", false},
      {code, "--ftemplate-depth", "-ftemplate-depth"},
      {code, "-lineinfo", "--generate-line-info", false},
      {code, "-G", "--device-debug", false},
      {output, "-c", "--compile", false},
      {output, "-ptx", "--ptx", false},
      {output, "-cubin", "--cubin", false},
      {output, "-fatbin", "--fatbin", false},
      {output, "-o", "--output-file"},
      {output, "-odir", "--output-directory"},
      {output, "-x", "--x"},
      {output, "-dw", "--device-w", false},
      {output, "-MD", "--generate-dependencies-with-compile", false},
      {output, "-MMD", "--generate-nonsystem-dependencies-with-compile", false},
      {output, "-MP", "--generate-dependency-targets", false},
      {output, "-MF", "--dependency-output"},
      {output, "-MT", "--dependency-target-name"},
      {foreign, "-Xptxas", "--ptxas-options"},
      {foreign, "-Xlinker", "--linker-options"},
      {foreign, "-Xnvlink", "--nvlink-options"},
      {foreign, "-Xcudafe", "-Xfatbin"},
      not_nvccs(quote_folder, "-iquote"),
      not_nvccs(folder, "--include-directory"),
      not_nvccs(system_folder, "-cxx-isystem"),
      not_nvccs(last_folder, "-idirafter", "--include-directory-after"),
      not_nvccs(macros_header, "-imacros", "--imacros"),
      not_nvccs(header, "--include"),
      not_nvccs(for_preprocessor, "-Xpreprocessor"),
      not_nvccs(for_front_end, "-Xclang"),
      not_nvccs(foreign, "-mllvm"),
      not_nvccs(foreign, "-Xcuda-ptxas", "-Xarch_host"),
      not_nvccs(unfollowed, "-iwithprefix", "-iwithprefixbefore"),
      not_nvccs(unfollowed, "--config"),
  });
  for (const CommandOption& option : options) {
    for (const std::string_view name : {option.name, option.other_name}) {
      if (name.empty() || !word.starts_with(name)) continue;
      const std::string_view rest = word.substr(name.size());
      if (rest.empty()) return {&option};
      if (!option.has_value) continue;
      if (rest[0] == '=' || rest[0] == ' ') return {&option, trim(rest.substr(1))};
      // As in -DN and -isystem/usr, but not -include-pch.
      const bool joins = option.is_for_preprocessor() || option.kind == unfollowed;
      if (joins && name[1] != '-' && (option.kind != header || rest[0] != '-')) {
        return {&option, rest, true};
      }
    }
  }
  return {};
}

std::vector<std::string> nvcc_list(std::string_view value) {
  std::vector<std::string> items(1);
  bool in_quotes = false;
  for (std::size_t i = 0; i < value.size(); ++i) {
    if (value[i] == '"') in_quotes = !in_quotes;
    if (value.substr(i).starts_with("\\,")) {
      items.back() += value[++i];
    } else if (value[i] == ',' && !in_quotes) {
      items.emplace_back();
    } else {
      items.back() += value[i];
    }
  }
  std::erase(items, "");
  return items;
}

std::vector<std::string> host_words(std::string_view value) {
  std::vector<std::string> words = shell_words(join(nvcc_list(value), " "));
  std::erase(words, "");
  return words;
}

}  // namespace kerndock::manifest
