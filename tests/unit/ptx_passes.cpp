// The graph compiler's passes and analyses, on PTX that is written by hand.

#include "base/text.hpp"
#include "ptx/analysis/foresight.hpp"
#include "ptx/parse.hpp"
#include "ptx/print.hpp"
#include "ptx/rewrite/fuse.hpp"
#include "ptx/rewrite/merge.hpp"
#include "ptx/rewrite/overlap.hpp"
#include "ptx/rewrite/traits.hpp"
#include "support/checks.hpp"

namespace kerndock::test {
namespace {

using ParameterKind = ptx::RunLayout::Parameter::Kind;

/// A kernel of (x, out, n), which starts with those in `%x`, `%out` and `%n`, and its index in
/// `%i`.
ptx::Excerpt excerpt_with(const std::string& body, const std::string& before = "",
                          const std::string& target = "sm_75") {
  const ptx::Module module = ptx::parse(text(
      R"(.version 7.0 .target {} .address_size 64
      {}
      .visible .entry other() {{ ret; }}
      .visible .entry k(.param .u64 x, .param .u64 out, .param .u32 n) .maxntid 64 {{
        .reg .pred %p, %q; .reg .b32 %t, %i, %n, %r<9>; .reg .b64 %x, %out, %d<9>; .reg .f32 %f<9>;
        ld.param.u64 %x, [x]; ld.param.u64 %out, [out]; ld.param.u32 %n, [n];
        mov.u32 %t, %tid.x; mov.u32 %r7, %ctaid.x; mov.u32 %r8, %ntid.x; mad.lo.u32 %i, %r7, %r8, %t;
        {}
      }})",
      target, before, body));
  return ptx::excerpt_of(module, "k",
                         [](const ptx::Variable& some) { return some.name != "counter"; });
}

ptx::Traits traits_with(const std::string& body, const std::string& before = "") {
  return ptx::traits_of(excerpt_with(body, before));
}

std::size_t count_in(const std::string& whole, const std::string& part) {
  return (whole.size() - replace_all(whole, part, "").size()) / part.size();
}

const std::string doubling = R"(
    setp.ge.u32 %p, %i, %n; @%p ret;
    mad.wide.u32 %d1, %i, 4, %x; mad.wide.u32 %d2, %i, 4, %out;
    ld.global.nc.f32 %f1, [%d1]; mul.f32 %f2, %f1, 0f40000000; st.global.f32 [%d2], %f2; exit;)";

TEST_CASE("an excerpt has what its kernel reaches, and refuses what a copy would change") {
  const std::string all =
      ".const .b32 table; .global .b32 counter; .func helper() { ret; }"
      ".extern .func outside();";
  const std::string text =
      ptx::print(excerpt_with("ld.const.b32 %r1, [table]; call helper;", all).module);
  CHECK_MENTIONS(text, ".const .b32 table", ".func helper");
  for (const char* absent : {"counter", "other", "outside"}) CHECK(!contains(text, absent));

  CHECK_REFUSED(excerpt_with("ld.global.b32 %r1, [counter];", all), unsupported,
                "the variable counter");
  CHECK_REFUSED(excerpt_with("mov.u64 %d1, helper;", all), unsupported,
                "the address of a function");
  CHECK_REFUSED(excerpt_with("call outside;", all), unsupported, "outside the file");
  CHECK_REFUSED(excerpt_with("$kd_mine: ret;"), unsupported, "$kd_mine");
  CHECK_REFUSED(excerpt_with("", "", "sm_60"), unsupported, "before sm_70");
  CHECK_REFUSED(excerpt_with("", "", "sm_75, debug"), unsupported, "debug");
}

TEST_CASE("overlapping puts the wait first, and makes every load coherent") {
  const ptx::Excerpt code = ptx::overlap(excerpt_with(
      doubling + "call helper;", ".func helper() { .reg .b64 %a; ldu.global.b64 %a, [%a]; }"));
  CHECK(ptx::print(std::get<ptx::Instruction>(code.kernel().body.value().front())) ==
        "griddepcontrol.wait;");
  const std::string text = ptx::print(code.module);
  CHECK_MENTIONS(text, ".version 7.8\n.target sm_90\n", ".maxntid 64", "ld.global.f32",
                 "ld.global.b64");
  CHECK(!contains(text, ".nc"));
  CHECK(ptx::overlap(excerpt_with("", "", "sm_90a")).module.target.front() == "sm_90a");
}

TEST_CASE("merging has a barrier at each seam, which a return goes to") {
  const ptx::Excerpt first =
      excerpt_with(".shared .b32 tile[8]; st.shared.b32 [tile], %i;" + doubling);
  const ptx::Excerpt second = excerpt_with("call helper;", ".func helper() { ret; }", "sm_80");
  const ptx::Excerpt merged = ptx::merge(std::vector{&first, &second, &first}, {32, 2, 1});
  const std::string text = ptx::print(merged.kernel());
  CHECK(merged.kernel().parameters.size() == 9);
  CHECK(merged.module.target.front() == "sm_80");
  CHECK(count_in(text, ":\n\tbar.sync 0;") == 2);
  CHECK(count_in(text, "ret;") == 1);
  CHECK(count_in(text, "@%p bra $kd_merged_") == 2);
  CHECK(count_in(text, ".shared ") == 1);
  CHECK_MENTIONS(text, ".maxntid 32, 2, 1");
  for (const char* absent : {"exit", ".nc", "maxntid 64", "reqntid"})
    CHECK(!contains(text, absent));
  CHECK(ptx::parse(ptx::print(merged.module)) == merged.module);
}

TEST_CASE("an array that came first in its own kernel is as well aligned behind another's") {
  const ptx::Excerpt first = excerpt_with(
      ".shared .f32 sum; .local .align 4 .b8 odd[20];"
      "mov.u64 %d1, sum; mov.u64 %d2, odd;");
  const ptx::Excerpt second = excerpt_with(
      ".shared .align 4 .b8 tile[516]; .local .align 4 .b8 even[32];"
      "mov.u64 %d1, dynamic; mov.u64 %d2, table; mov.u64 %d3, strict;"
      "mov.u64 %d4, tile; mov.u64 %d5, even;",
      ".extern .shared .align 16 .b8 dynamic[]; .const .align 4 .b8 table[24];"
      ".shared .align 1024 .b8 strict[8];");
  const ptx::Excerpt merged = ptx::merge(std::vector{&first, &second}, {32, 1, 1});
  std::map<std::uint64_t, std::uint64_t> by_size;
  for (const ptx::Variable* variable : merged.module.variables()) {
    by_size[variable->size()] = variable->alignment();
  }
  for (const auto& [name, variable] : ptx::body_of(merged.kernel()).variables) {
    if (variable.space == ptx::Space::reg || variable.space == ptx::Space::param) continue;
    by_size[variable.size()] = variable.alignment();
  }
  CHECK(by_size ==
        decltype(by_size){{0, 128}, {4, 4}, {8, 1024}, {20, 8}, {24, 16}, {32, 16}, {516, 128}});
  CHECK(ptx::traits_of(second).shared_padding == 128 + 128 + 1024);
}

/// Two calls, from range 0 by way of range 1 to range 2.
struct Fusion {
  Fusion(const std::string& first_body, bool is_between_private) {
    const auto call = [](std::size_t from) {
      return ptx::RunLayout::Call{
          1,
          {{ParameterKind::range, from}, {ParameterKind::range, from + 1}, {ParameterKind::count}}};
    };
    const ptx::Excerpt first = excerpt_with(first_body);
    const ptx::Excerpt second = excerpt_with(doubling);
    fused = ptx::fuse(std::vector{&first, &second},
                      {{{4}, {4, is_between_private}, {4}}, {call(0), call(1)}}, 64);
    text = ptx::print(fused.code.kernel());
    const std::size_t end = text.find("$kd_not_short:");
    if (end != std::string::npos) short_path = text.substr(0, end);
  }

  ptx::Fused fused;
  std::string text;
  std::string short_path;
};

TEST_CASE("fusing keeps runs in registers, and hides a product from the next body") {
  const Fusion kept(doubling, false);
  CHECK(kept.fused.is_held == std::vector{true, true, true});
  CHECK(count_in(kept.short_path, "ld.global") == 1);
  CHECK(count_in(kept.short_path, "st.global") == 2);
  CHECK(count_in(kept.short_path, "\tor.b32 $kd_run") == 2);
  CHECK(count_in(kept.short_path, "mov.pred %p, 0") == 2);
  CHECK(!contains(kept.text, "bar"));
  CHECK(!contains(kept.text, ".nc"));
  // The controls are the last three of nine, and all that the short path reads of them.
  CHECK(kept.fused.sources == std::vector<std::size_t>{6, 7, 8, 0, 1, 2, 3, 4, 5});

  CHECK(count_in(Fusion(doubling, true).short_path, "st.global") == 1);
}

TEST_CASE("an address that may be from elsewhere is never taken for a run's") {
  const std::string start = "mul.wide.u32 %d1, %i, 4; setp.eq.u32 %q, %t, %r6; ";
  const std::string end =
      "add.u64 %d3, %d3, %d1; ld.f32 %f1, [%d3]; add.u64 %d4, %out, %d1; st.global.f32 [%d4], %f1;";
  CHECK(Fusion(start + "mov.u64 %d3, %x;" + end, false).fused.is_held[1]);
  for (const char* choice :
       {".local .u64 table; ld.local.u64 %d2, [table]; selp.b64 %d3, %d2, %x, %q;",
        "and.b64 %d2, %out, -4; selp.b64 %d3, %d2, %x, %q;",
        "mov.u64 %d3, %x; @%q ld.global.u64 %d3, [%out];"}) {
    CAPTURE(std::string(choice));
    const Fusion fusion(text("{}{}{}", start, choice, end), false);
    CHECK(contains(fusion.text, "ld.f32"));
    // It may as well be to the call's other range.
    CHECK(fusion.fused.is_held == std::vector{false, false, true});
  }
  CHECK(!Fusion(start + "mov.u64 %d2, x; cvta.param.u64 %d3, %d2;" + end, false).fused.is_held[0]);
}

TEST_CASE("there is no short path where it might make a constant of what an approximation takes") {
  const auto has_short_path = [](const std::string& code) {
    const std::string root = code + "rsqrt.approx.f32 %f2, %f3; st.global";
    return !Fusion(replace_all(doubling, "st.global", root), true).short_path.empty();
  };
  for (const std::string settled :
       {"mov.f32 %f4, 0f40400000; neg.f32 %f3, %f4;", "rcp.approx.f32 %f3, %f1;",
        "cvt.rn.f32.u32 %f3, %n;", "cvt.rn.f32.u32 %f3, %t;", "selp.f32 %f3, %f1, %f2, %p;",
        "selp.f32 %f4, 0f40400000, 0f3F800000, %p; max.f32 %f3, %f4, %f1;",
        "mov.f32 %f3, %f1; AGAIN: abs.f32 %f3, %f3; @%q bra AGAIN;"}) {
    CAPTURE(settled);
    CHECK(has_short_path(settled));
  }
  for (const std::string foldable :
       {"selp.f32 %f3, %f1, 0f3F800000, %p;", "set.lt.f32.u32 %f3, %i, %n;",
        "mov.f32 %f3, 0f40400000; @%p mov.f32 %f3, 0f3F800000;",
        "mov.f32 %f3, 0f40400000; @%p bra JOIN; mov.f32 %f3, %f1; JOIN: ",
        "mov.u32 %r1, 0; AGAIN: add.u32 %r1, %r1, 1; @%q bra AGAIN; cvt.rn.f32.u32 %f3, %r1;",
        "selp.u32 %r2, %i, %t, %p; sub.u32 %r3, %r2, %i; cvt.rn.f32.u32 %f3, %r3;",
        ".local .f32 kept; ld.local.f32 %f3, [kept];",
        "selp.f32 %f4, 0f40400000, 0f3F800000, %p; div.full.f32 %f3, %f1, %f4;"}) {
    CAPTURE(foldable);
    CHECK(!has_short_path(foldable));
  }
}

TEST_CASE("integers from two loads may cancel, since their buffers may be one") {
  const auto may_fold = [](const char* mixing) {
    return traits_with(text("ld.global.u32 %r1, [%x]; ld.global.u32 %r2, [%out];"
                            "{} cvt.rn.f32.u32 %f1, %r3; rsqrt.approx.f32 %f2, %f1;",
                            mixing))
        .has_foldable_approximation;
  };
  CHECK(may_fold("xor.b32 %r3, %r1, %r2;"));
  CHECK(may_fold("popc.b32 %r4, %r1; popc.b32 %r5, %r2; sub.u32 %r3, %r4, %r5;"));
  CHECK(!may_fold("mad.lo.u32 %r3, %r1, %n, %i;"));
  CHECK(!may_fold("mov.b32 %f4, %r1; mov.b32 %f5, %r2; sub.f32 %f6, %f4, %f5; mov.b32 %r3, %f6;"));
}

TEST_CASE("a kernel isn't joined if its .reqntid may change how the assembler rounds") {
  const auto obstacle_with = [](const std::string& body) {
    REQUIRE(traits_with(body).merge_obstacle.empty());
    ptx::Excerpt code = excerpt_with(body);
    code.kernel().directives = {{"reqntid", {"128"}}};
    return ptx::traits_of(code).merge_obstacle;
  };
  const std::string root = "cvt.rn.f32.u32 %f1, %r1; rsqrt.approx.f32 %f2, %f1;";
  for (const std::string& body : std::vector<std::string>{
           "mov.u32 %r1, %tid.y;" + root, "mov.u32 %r1, %ntid.x;" + root,
           "shr.u32 %r1, %t, 7;" + root,
           "ld.global.f32 %f1, [%x]; mul.f32 %f2, %f1, %f1; add.f32 %f3, %f2, %f1;"}) {
    CAPTURE(body);
    CHECK_MENTIONS(obstacle_with(body), ".reqntid");
  }
  CHECK(obstacle_with("mov.u32 %r1, %tid.y;").empty());
  CHECK(obstacle_with("mad.wide.u32 %d1, %t, 4, %x; ld.global.u32 %r1, [%d1];" + root).empty());
}

TEST_CASE("an output that may be left as it was is loaded first") {
  const std::string sometimes =
      replace_all(doubling, "st.global", "setp.gt.f32 %q, %f1, %f2; @%q st.global");
  CHECK(count_in(Fusion(sometimes, false).short_path, "ld.global") == 2);
  CHECK(count_in(Fusion(sometimes, true).short_path, "ld.global") == 1);
}

TEST_CASE("a range stays in memory if it may be touched otherwise") {
  const auto is_held_with = [](const std::string& store) {
    return Fusion(replace_all(doubling, "st.global.f32 [%d2], %f2;", store), true).fused.is_held;
  };
  const std::vector between_in_memory{true, false, true};
  CHECK(is_held_with("red.global.add.f32 [%d2], %f2;") == between_in_memory);
  CHECK(is_held_with("st.volatile.global.f32 [%d2], %f2;") == between_in_memory);
  CHECK(is_held_with("and.b64 %d3, %d2, -4; st.global.f32 [%d3], %f2;") ==
        std::vector{false, false, true});
  CHECK(is_held_with("ld.local.u64 %d4, [%d5]; add.u64 %d2, %d2, %d4; st.global.u8 [%d2], %t;") ==
        between_in_memory);
  CHECK(is_held_with("setp.eq.f32 %q, %f1, %f2; selp.b64 %d3, %d1, %d2, %q; st.f32 [%d3], %f2;") ==
        std::vector{false, false, true});
  CHECK(
      is_held_with("and.b64 %d3, %d2, 3; setp.eq.u64 %q, %d3, 0; @%q st.global.f32 [%d2], %f2;") ==
      std::vector{true, true, true});
}

TEST_CASE("a body whose products may be contracted gets no short path") {
  CHECK(Fusion(replace_all(doubling, "st.global", "add.f32 %f2, %f2, %f1; st.global"), true)
            .short_path.empty());
}

TEST_CASE("a comparison is foreseen only if it goes one way for every thread with a whole run") {
  const auto result_of = [](const std::string& body) -> std::string {
    const ptx::Excerpt code = excerpt_with("shl.b32 %r1, %i, 2;" + body);
    const ptx::Body blocks = ptx::body_of(code.kernel());
    const std::vector<std::optional<ptx::Affine>> known{
        ptx::Affine{.unknown = 16}, {}, ptx::Affine::of(ptx::Affine::count)};
    const ptx::Foresight seen = ptx::foresee(code.kernel(), blocks, {64, 4}, known);
    for (const auto& [step, outcome] : seen.outcomes) {
      if (step->instruction.opcode != "setp" || !outcome.value) continue;
      return outcome.value->constant() == 1 ? "true" : "false";
    }
    return "unknown";
  };
  CHECK(result_of("setp.lt.s32 %p, %r1, %n;") == "true");
  CHECK(result_of("or.b32 %r2, %r1, 3; setp.ge.u32 %p, %r2, %n;") == "false");
  CHECK(result_of("add.u32 %r2, %r1, 4; setp.le.u32 %p, %r2, %n;") == "true");
  CHECK(result_of("add.u32 %r2, %r1, 4; setp.lt.u32 %p, %r2, %n;") == "unknown");
  CHECK(result_of("add.u32 %r2, %r1, 4; setp.eq.u32 %p, %r2, %n;") == "unknown");
  CHECK(result_of("setp.eq.u32 %p, %t, 63;") == "unknown");
  CHECK(result_of("setp.eq.u32 %p, %t, 64;") == "false");
  // These wrap for some thread.
  CHECK(result_of("sub.u32 %r2, %r1, 1; setp.lt.u32 %p, %r2, %n;") == "unknown");
  CHECK(result_of("sub.u32 %r2, %r1, 1; setp.lt.s32 %p, %r2, %n;") == "true");
  CHECK(result_of("shl.b32 %r2, %r1, 2; setp.ge.s32 %p, %r2, 0;") == "unknown");
  CHECK(result_of("cvt.u16.u32 %r2, %r1; setp.eq.u32 %p, %r2, %r1;") == "unknown");

  CHECK(result_of("mad.wide.u32 %d1, %r1, 4, %x; and.b64 %d2, %d1, 15; setp.eq.u64 %p, %d2, 0;") ==
        "true");
  CHECK(result_of("and.b64 %d2, %x, 31; setp.eq.u64 %p, %d2, 0;") == "unknown");
  CHECK(result_of("and.b64 %d2, %out, 15; setp.eq.u64 %p, %d2, 0;") == "unknown");
  CHECK(result_of("setp.eq.u64 %p, %x, 0;") == "unknown");

  const std::string loop =
      "mov.u32 %r2, %nctaid.x; again: mad.lo.u32 %r1, %r2, STEP, %r1;"
      "setp.lt.s32 %p, %r1, %n; @%p bra again;";
  CHECK(result_of(replace_all(loop, "STEP", "256")) == "false");
  CHECK(result_of(replace_all(loop, "STEP", "64")) == "unknown");
}

TEST_CASE("a kernel is not merged if some threads may return while others wait") {
  const auto may_merge = [](const std::string& body) {
    return traits_with(body).merge_obstacle.empty();
  };
  const std::string shuffle = "shfl.sync.down.b32 %r1, %t, 1, 31, -1;";
  CHECK(may_merge("setp.ge.u32 %p, %i, %n; @%p ret;"));
  CHECK(!may_merge("setp.ge.u32 %p, %i, %n; @%p ret; bar.sync 0;"));
  CHECK(!may_merge("setp.ge.u32 %p, %i, %n; @!%p bar.sync 0;"));
  CHECK(may_merge("setp.eq.u32 %p, %n, 0; @%p ret; bar.sync 0;"));
  CHECK(may_merge("setp.ge.u32 %p, %i, %n; @%p bra on; st.u32 [%out], %t; on: bar.sync 0;"));
  CHECK(may_merge("setp.ge.u32 %p, %i, %n; @%p bra bad; bar.sync 0; ret; bad: trap;"));
  CHECK(may_merge("setp.ge.u32 %p, %i, %n; bar.red.or.pred %q, 0, %p; @%q ret; bar.sync 0;"));

  const std::string loop =
      "again: bar.sync 0; add.u32 %r1, %r1, 64; setp.lt.u32 %p, %r1, %n; @%p bra again;";
  CHECK(may_merge("mov.u32 %r1, 0;" + loop));
  CHECK(!may_merge("mov.u32 %r1, %t;" + loop + "bar.sync 0;"));
  // Its count depends on a way that only some took.
  CHECK(
      !may_merge("mov.u32 %r1, 0; setp.eq.u32 %q, %t, 0; @%q bra again; mov.u32 %r1, 64;" + loop));

  CHECK(may_merge("setp.ge.u32 %p, %t, 32; @%p ret;" + shuffle));
  CHECK(may_merge("shr.u32 %r2, %t, 5; setp.ne.u32 %p, %r2, 0; @%p ret;" + shuffle));
  CHECK(!may_merge("setp.ge.u32 %p, %t, 20; @%p ret;" + shuffle));
  CHECK(!may_merge("setp.ge.u32 %p, %t, 32; @%p ret; bar.sync 0;"));
  CHECK(may_merge("setp.ge.u32 %p, %t, 20; @%p bra on;" + shuffle + "on: bar.sync 0;"));
}

TEST_CASE("what would mean something else in a longer kernel is an obstacle") {
  const std::string helper = ".func helper() { exit; } .extern .func vprintf();";
  for (const auto& [body, words] : std::vector<std::pair<std::string, std::string>>{
           {"bar.sync 1;", "it uses bar.sync"},
           {"bar.sync 0, 32;", "it uses bar.sync"},
           {"cp.async.wait_all;", "it uses cp.async.wait_all"},
           {"activemask.b32 %r1;", "it uses activemask.b32"},
           {"mov.u32 %r1, %dynamic_smem_size;", "it reads %dynamic_smem_size"},
           {"call helper;", "exit in a function"},
           {"call vprintf;", "it prints"}}) {
    CHECK_MENTIONS(traits_with(body, helper).merge_obstacle, words);
    CHECK_MENTIONS(traits_with(body, helper).fuse_obstacle, words);
  }
  CHECK(traits_with("bar.sync 0;").merge_obstacle.empty());
  CHECK_MENTIONS(traits_with("bar.sync 0;").fuse_obstacle, "its threads work together");
}

TEST_CASE("a product that an assembler might round either way is found") {
  using enum ptx::Contraction;
  const auto of = [](const std::string& body) { return traits_with(body).contraction; };
  const std::string product = "mul.f32 %f1, %f2, %f3;";
  const std::string sum = "add.f32 %f4, %f1, %f5;";
  CHECK(of(product + "st.f32 [%out], %f1;") == none);
  CHECK(of("mul.rn.f32 %f1, %f2, %f3;" + sum) == none);
  CHECK(of(product + "add.rn.f32 %f4, %f1, %f5;") == none);
  CHECK(of("mul.lo.u32 %r1, %t, %t; add.u32 %r2, %r1, %t;") == none);
  CHECK(of(product + sum) == evident);
  CHECK(of(product + sum + "st.f32 [%out], %f1;") == open);
  CHECK(of(product + "mul.f32 %f5, %f6, %f7;" + sum) == open);
  CHECK(of(product + "@%p ret;" + sum) == open);
  CHECK(of(product + "neg.f32 %f6, %f1; sub.f32 %f4, %f5, %f6;") == open);
  CHECK(of("div.approx.f32 %f1, %f2, %f3;" + sum) == open);
}

}  // namespace
}  // namespace kerndock::test
