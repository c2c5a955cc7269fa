#include "compile/glue.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "compile/glue_patterns.hpp"
#include "compile/member_names.hpp"
#include "compile/tokens.hpp"

namespace kerndock::compile {
namespace {

/// A draft wants all that can be had.
bool wants_members(const Entry& entry) {
  if (entry.signature == nullptr) return entry.global == nullptr;
  const std::vector<schema::Formal>& formals = entry.signature->formals;
  return std::any_of(formals.begin(), formals.end(),
                     [](const auto& each) { return each.is_struct; });
}

/// None, unless some entry wants its structs' members.
std::vector<std::string> member_names_for(const Unit& unit, const fs::path& folder) {
  if (std::none_of(unit.entries.begin(), unit.entries.end(), wants_members)) return {};
  std::vector<std::string> in_schemas;
  for (const Entry& entry : unit.entries) {
    if (entry.signature == nullptr || !wants_members(entry)) continue;
    for (const auto& parameter : entry.signature->parameters) in_schemas.push_back(parameter.name);
  }
  return member_names(in_schemas, nearby_texts(folder, unit.source, unit.manifest->build));
}

class GlueWriter {
 public:
  GlueWriter(const Unit& unit, const GlueOptions& options) : unit_(unit), options_(options) {}

  std::string write() && {
    write_preamble();
    for (std::size_t index = 0; index < unit_.entries.size(); ++index) {
      const Entry& entry = unit_.entries[index];
      // Each entry is one line, so that the compiler's complaints point into the manifest.
      glue_ += text("#line {} {}\n", entry.line, c_string(unit_.manifest->origin));
      entry.global != nullptr ? write_global(entry, index) : write_function(entry, index);
      glue_ += '\n';
    }
    return std::move(glue_);
  }

 private:
  [[nodiscard]] bool for_gpu() const {
    return options_.target == GlueTarget::nvcc || options_.target == GlueTarget::nvrtc;
  }

  void write_preamble() {
    if (options_.include.find_first_of("\"\n") != std::string::npos) {
      fail(Code::build_failed, "can't compile {}: its path holds a quote or a line break",
           options_.include);
    }
    if (options_.target == GlueTarget::cpu) glue_ += "#include <kerndock/cpu/cuda.hpp>\n";
    if (options_.target == GlueTarget::host) glue_ += "#include <kerndock/glue/host.hpp>\n";
    if (options_.target == GlueTarget::nvrtc) glue_ += "#include <kerndock/nvrtc/prelude.h>\n";
    // Before the user's file, whose macros could spoil it.
    glue_ += "#include <kerndock/glue/describe.hpp>\n";
    if (!options_.member_names.empty()) glue_ += ask_for(options_.member_names);
    for (const std::string& define : unit_.manifest->build.defines) {
      const std::size_t equals = std::min(define.find('='), define.size());
      glue_ +=
          text("#undef {}\n#define {} {}\n", manifest::macro_name(define), define.substr(0, equals),
               equals == define.size() ? "1" : define.substr(equals + 1));
    }
    glue_ += options_.macros.before;
    for (const std::string& header : unit_.manifest->build.pre_include) {
      glue_ += text("#include <{}>\n", header);
    }
    glue_ += text("#include \"{}\"\n{}", options_.include, options_.macros.after);
    drop_macros_in_the_way();
  }

  /// An entry may be spelled with the user's macros. The rest of the glue must not meet them.
  void drop_macros_in_the_way() {
    for (const std::string_view word : {"call", "HostCall", "kerndock", "or_else", "Rank", "record",
                                        "record_global", "run", "Tag", "Unresolved", "with_rows"}) {
      const auto uses_it = [&](const Entry& entry) {
        const std::vector<Token> tokens = tokenize(entry.spelling);
        return std::find(tokens.begin(), tokens.end(), word) != tokens.end();
      };
      if (std::none_of(unit_.entries.begin(), unit_.entries.end(), uses_it)) {
        glue_ += text("#undef {}\n", word);
      }
    }
  }

  [[nodiscard]] std::vector<Pattern> patterns_for(const Entry& entry,
                                                  const std::string& parameters) const {
    if (!parameters.empty()) return {{"", parameters.substr(1, parameters.size() - 2)}};
    std::vector<Pattern> patterns{{"class... KerndockHoles", "KerndockHoles..."}};
    if (!options_.by_schema || entry.signature == nullptr) return patterns;
    for (Pattern& pattern : patterns_from(*entry.signature)) {
      if (options_.target == GlueTarget::host) {
        pattern.parameters.insert(
            0, pattern.parameters.empty() ? "kerndock::HostCall&" : "kerndock::HostCall&, ");
      }
      patterns.push_back(std::move(pattern));
    }
    return patterns;
  }

  /// Writes a struct whose `kerndock_pick` tries each pattern in turn. Returns the call to that.
  std::string write_picker(const Entry& entry, std::size_t index) {
    const Spelling spelling = split_spelling(entry.spelling);
    const std::vector<Pattern> patterns = patterns_for(entry, spelling.parameters);
    const std::string picker = text("{}_picker_{}", options_.prefix, index);
    glue_ += text("struct {} {{ ", picker);
    std::size_t rank = patterns.size();
    for (const Pattern& pattern : patterns) {
      if (!pattern.holes.empty()) glue_ += text("template <{}> ", pattern.holes);
      glue_ += text(
          "static KERNDOCK_GLUE auto kerndock_as_{0}(void (*kerndock_f)({1})) {{ return "
          "kerndock_f; }} "
          "template <class KerndockSelf> static KERNDOCK_GLUE auto "
          "kerndock_pick(::kerndock_glue::Rank<{0}>) -> "
          "decltype(KerndockSelf::kerndock_as_{0}({2})) "
          "{{ return KerndockSelf::kerndock_as_{0}({2}); }} ",
          rank--, pattern.parameters, spelling.name);
    }
    glue_ +=
        "template <class> static KERNDOCK_GLUE ::kerndock_glue::Unresolved* "
        "kerndock_pick(::kerndock_glue::Rank<0>) { return nullptr; } }; ";
    return text("{0}::kerndock_pick<{0}>(::kerndock_glue::Rank<{1}>())", picker, patterns.size());
  }

  void write_variable(const std::string& name, const std::string& value) {
    glue_ +=
        text("extern \"C\" {{ {}auto {} = {}; }} ", for_gpu() ? "__device__ " : "", name, value);
  }

  void write_function(const Entry& entry, std::size_t index) {
    const std::string picked = write_picker(entry, index);
    const std::string name = entry_name(options_.prefix, index);
    const bool is_host = options_.target == GlueTarget::host;
    std::string record = text("::kerndock_glue::record({}{})", picked,
                              is_host ? ", ::kerndock_glue::Tag<::kerndock::HostCall>()" : "");
    if (!options_.member_names.empty() && wants_members(entry)) {
      record = text("::kerndock_glue::with_rows(::KerndockNames(), {}, {})", record, picked);
    }
    write_variable(record_name(options_.prefix, index), record);
    if (options_.target == GlueTarget::nvcc) {
      write_variable(name, picked);
    } else if (options_.target == GlueTarget::nvrtc) {
      glue_ += text("KERNDOCK_GLUE auto {}() {{ return ::kerndock_glue::or_else({}, &{}); }}", name,
                    picked, record_name(options_.prefix, index));
    } else if (is_host) {
      glue_ += text(
          "extern \"C\" int {}(const kerndock_host_call* kerndock_call) "
          "{{ return ::kerndock_glue::call({}, *kerndock_call); }}",
          name, picked);
    } else {
      glue_ += text(
          "extern \"C\" __global__ int {0}(const kerndock_cpu_launch* kerndock_launch, "
          "uint64_t kerndock_first, uint64_t kerndock_count) "
          "{{ return ::kerndock_cpu::run<{1}>({1}, kerndock_launch, kerndock_first, "
          "kerndock_count); }}",
          name, picked);
    }
  }

  void write_global(const Entry& entry, std::size_t index) {
    const std::string variable = split_spelling(entry.spelling).name;
    const std::string name = entry_name(options_.prefix, index);
    write_variable(record_name(options_.prefix, index),
                   text("::kerndock_glue::record_global<decltype({})>()", variable));
    if (for_gpu()) return write_variable(name, "&" + variable);
    glue_ += text(
        "extern \"C\" __global__ void* {0}(uint64_t* kerndock_bytes) "
        "{{ *kerndock_bytes = sizeof({1}); return (void*)&{1}; }}",
        name, variable);
  }

  const Unit& unit_;
  const GlueOptions& options_;
  std::string glue_;
};

}  // namespace

std::string generate_glue(const Unit& unit, const GlueOptions& options) {
  return GlueWriter(unit, options).write();
}

std::string record_name(std::string_view prefix, std::size_t index) {
  return text("{}_record_{}", prefix, index);
}

std::string entry_name(std::string_view prefix, std::size_t index) {
  return text("{}_entry_{}", prefix, index);
}

std::vector<std::string> address_expressions(const Unit& unit) {
  std::vector<std::string> expressions;
  for (const Entry& entry : unit.entries) {
    expressions.push_back(entry.global != nullptr
                              ? "&" + split_spelling(entry.spelling).name
                              : entry_name("kerndock", expressions.size()) + "()");
  }
  return expressions;
}

std::vector<Record> compile_glue(
    const Unit& unit, const fs::path& folder, GlueOptions options,
    const std::function<std::vector<Record>(const std::string& glue)>& compile) {
  const auto compile_records = [&] {
    try {
      return compile(generate_glue(unit, options));
    } catch (const Error& error) {
      if (error.code() != Code::build_failed || options.member_names.empty()) throw;
    }
    // Asking for a member's type may instantiate what the file itself never does.
    options.member_names.clear();
    return compile(generate_glue(unit, options));
  };
  options.macros = macro_lines(unit, folder);
  options.member_names = member_names_for(unit, folder);
  std::vector<Record> records = compile_records();
  for (std::size_t i = 0; i < records.size(); ++i) {
    if (!records[i].found && unit.entries[i].signature != nullptr) options.by_schema = true;
  }
  if (options.by_schema) records = compile_records();
  for (Record& record : records) {
    for (Member& parameter : record.parameters) name_members(parameter, options.member_names);
  }
  return records;
}

std::string c_string(std::string_view bytes) {
  std::string literal = "\"";
  for (const char c : bytes) {
    // A question mark could start a trigraph.
    const bool needs_no_escape = c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?';
    literal +=
        needs_no_escape ? std::string(1, c) : text("\\{:03o}", static_cast<unsigned char>(c));
  }
  return literal + '"';
}

}  // namespace kerndock::compile
