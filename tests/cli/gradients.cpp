// `kerndock check` compares a backward with finite differences.

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "support/checks.hpp"
#include "support/sandbox.hpp"

namespace kerndock::test {
namespace {

using nlohmann::json;

const std::string gradients = KERNDOCK_SOURCE_FOLDER "/tests/check/gradients";

/// Its cache spares each run after the first from compiling.
const Sandbox& shared_sandbox() {
  static const Sandbox sandbox;
  return sandbox;
}

/// The whole plugin is checked once, for all the tests.
const json& report_on(std::string_view kernel) {
  static const std::map<std::string, json> kernels = [] {
    const Result result =
        shared_sandbox().run({KERNDOCK_CLI, "check", gradients, "--json", "--timeout", "2"});
    INFO(result.err);
    CHECK(result.status == 1);
    const json report = json::parse(result.out);
    std::map<std::string, json> all;
    for (const json& each : report["kernels"]) all[each["name"]] = each;
    return all;
  }();
  return kernels.at("gradients." + std::string(kernel));
}

/// `grad_x T = f32`, for each that agreed on the kernel's last device.
std::vector<std::string> compared_in(const json& kernel) {
  std::vector<std::string> all;
  for (const json& gradient : kernel["gradients"]) {
    if (gradient["device"] != kernel["devices"].back()) continue;
    CHECK(gradient["cases"] > 0);
    const std::string types = gradient["types"];
    all.push_back(gradient["name"].get<std::string>() + (types.empty() ? "" : " " + types));
  }
  return all;
}

TEST_CASE("a right backward passes, and is said to have been compared") {
  const std::map<std::string, std::vector<std::string>> right{
      {"norm",
       {"grad_x T = f32", "grad_w T = f32", "grad_b T = f32", "grad_x T = f16", "grad_w T = f16",
        "grad_b T = f16", "grad_x T = bf16", "grad_w T = bf16", "grad_b T = bf16"}},
      {"awkward", {"grad_x T = f32", "grad_x T = f16", "grad_x T = bf16", "grad_x T = f8e4m3"}},
      {"coarse", {"grad_x T = bf16"}},
      {"masked", {"grad_x T = f32"}},
      {"greatest", {"grad_x"}},
      {"heap", {"grad_x"}},
      {"square", {"grad_z"}}};
  for (const auto& row : right) {
    const json& kernel = report_on(row.first);
    INFO(kernel.dump());
    CHECK(kernel["status"] == "passed");
    CHECK(compared_in(kernel) == row.second);
  }
  CHECK(report_on("norm")["skipped"].empty());
}

TEST_CASE("a comparison in a 16-bit type is said to be coarse") {
  CHECK_MENTIONS(report_on("coarse")["notes"].dump(),
                 "grad_x for T = bf16 on cpu: differences in a 16-bit type are coarse");
  CHECK(report_on("norm")["notes"].dump().find("coarse") == std::string::npos);
}

TEST_CASE("what finite differences can't judge is not said to have been compared") {
  for (const auto& row : std::map<std::string, std::string>{
           {"too_coarse", "grad_x for T = f8e4m3 on cpu: 8-bit floats have no finite differences"},
           {"undefined", "its results are not finite"},
           {"swallowed", "no case shows it to move an output"},
           {"unasked", "its gradient, since no call is made up: slow"}}) {
    const json& kernel = report_on(row.first);
    INFO(kernel.dump());
    CHECK(kernel["findings"].empty());
    CHECK(kernel["gradients"].empty());
    CHECK_MENTIONS(kernel["skipped"].dump(), row.second);
  }
}

TEST_CASE("nor are defaults with which nothing can be judged") {
  const json& kernel = report_on("swallowed_by_default");
  CHECK(compared_in(kernel) == std::vector<std::string>{"grad_x T = f32"});
  CHECK_MENTIONS(kernel["skipped"].dump(), "with every default: no such case could be judged");
}

TEST_CASE("each planted mistake is found in its own gradient, with the call that shows it") {
  struct Mistake {
    std::string kernel;
    std::string gradient;
    std::string call{};
  };
  const std::vector<Mistake> mistakes{{"wrong_sign", "grad_x"},
                                      {"no_mean_term", "grad_x"},
                                      {"one_row", "grad_x", "rows = 131"},
                                      {"wrong_weight", "grad_w"},
                                      {"ignores_grad_y", "grad_x"},
                                      {"long_rows", "grad_x", "cols = 1031"},
                                      {"without_bias", "grad_x", " b = null"},
                                      {"without_grad_w", "grad_b", "grad_w = null"},
                                      {"only_in_f16", "grad_x", "T = f16"},
                                      {"no_scale", "grad_x"},
                                      {"no_tail", "grad_x", "n = 259"},
                                      {"one_element", "grad_x"},
                                      {"no_mask", "grad_x"},
                                      {"not_a_number", "grad_x"},
                                      {"coarse_sign", "grad_x", "T = bf16"},
                                      {"one_variant", "grad_x", "n = 48"},
                                      {"masked_flat", "grad_x"},
                                      {"masked_nan", "grad_x"},
                                      {"nan_among_nans", "grad_x"},
                                      {"by_default", "grad_z", "bug = 17, every default"},
                                      {"long_by_default", "grad_x", "bug = 14, every default"},
                                      {"no_conjugate", "grad_z"}};
  for (const Mistake& mistake : mistakes) {
    const json& kernel = report_on(mistake.kernel);
    INFO(kernel.dump());
    CHECK(kernel["status"] == "failed");
    REQUIRE(kernel["findings"].size() == 1);
    const json& found = kernel["findings"][0];
    CHECK(found["kind"] == "gradient");
    CHECK(found["buffer"] == mistake.gradient);
    CHECK_MENTIONS(found["sizes"].get<std::string>(), mistake.call);
  }
  CHECK(compared_in(report_on("wrong_weight")) ==
        std::vector<std::string>{"grad_x T = f32", "grad_b T = f32"});
}

TEST_CASE("a finding has the element and both values") {
  const auto found = [](const std::string& kernel) { return report_on(kernel)["findings"].at(0); };
  CHECK(found("one_element")["index"] == 2718);
  CHECK(found("one_element")["value"].get<double>() ==
        doctest::Approx(-found("one_element")["expected"].get<double>()).epsilon(1e-3));
  CHECK(found("one_row")["index"].get<int>() / 5 == 70);
  CHECK(found("no_tail")["index"] >= 256);
  CHECK(found("no_tail")["value"] == 0);
  CHECK(found("no_mask")["expected"] == 0);
  CHECK(found("not_a_number")["value"].is_null());
  CHECK_MENTIONS(found("not_a_number")["message"].get<std::string>(),
                 "map_backward gives nan for grad_x[20]");
  CHECK_MENTIONS(found("masked_nan")["message"].get<std::string>(), "give check.ranges");
  CHECK_MENTIONS(found("only_in_f16")["message"].get<std::string>(),
                 "finite differences of T = f32");
  CHECK_MENTIONS(found("no_conjugate")["message"].get<std::string>(), " part of grad_z[");
}

TEST_CASE("a backward that overruns or hangs is reported as any kernel is") {
  for (const auto& row :
       std::map<std::string, std::string>{{"overruns", "outside"}, {"hangs", "timeout"}}) {
    const json& kernel = report_on(row.first);
    INFO(kernel.dump());
    CHECK(kernel["findings"].at(0)["kind"] == row.second);
    CHECK_MENTIONS(kernel["findings"][0]["message"].get<std::string>(),
                   "its backward, map_backward");
    CHECK(kernel["gradients"].empty());
  }
}

TEST_CASE("the text says what was compared, and a finding's command repeats it") {
  const json found = report_on("wrong_weight")["findings"].at(0);
  const std::string command = found["command"];
  const Result again = shared_sandbox().run(
      {"sh", "-c", "\"$0\"" + command.substr(command.find(' ')), KERNDOCK_CLI});
  CHECK(again.status == 1);
  CHECK_MENTIONS(again.out, "1 case on cpu", "gradient: " + found["message"].get<std::string>(),
                 "compared with finite differences: grad_x and grad_b, on cpu, for T = f32");
}

}  // namespace
}  // namespace kerndock::test
