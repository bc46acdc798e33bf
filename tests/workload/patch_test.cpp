#include "xpk/workload/patch.hpp"

#include "examples.hpp"
#include "xpk/workload/manifest.hpp"

namespace xpk::workload {
namespace {

Json patched_with(const std::string& text) {
  return Patch::parse(text, "p.yaml").apply(make_jobset(spec_for("v5p-8"), {}));
}

TEST(Patch, AMapIsMergedAndNullRemoves) {
  const Json jobset =
      patched_with("spec:\r\n  ttlSecondsAfterFinished: null\r\n  managedBy: '007'");
  EXPECT_FALSE(jobset["spec"].contains("ttlSecondsAfterFinished"));
  EXPECT_EQ(jobset["spec"]["managedBy"], "007");
  EXPECT_EQ(jobset["spec"]["replicatedJobs"].size(), 1U);
}

TEST(Patch, AListIsAppliedInOrder) {
  const Json jobset = patched_with(R"([{"op": "add", "path": "/spec/a~1b", "value": [1]},
                                       {"op": "add", "path": "/spec/a~1b/-", "value": 2}])");
  EXPECT_EQ(jobset["spec"]["a/b"], Json::array({1, 2}));
}

TEST(Patch, WhatDoesNotApplyIsNamedAndNeverPassedOver) {
  for (const auto& [text, complaint] : std::vector<std::pair<std::string, std::string>>{
           {"# Nothing", "p.yaml holds no patch"},
           {"a: [", "p.yaml, line 1"},
           {"- path: /a", "operation 1: it needs an op and a path"},
           {"- {op: put, path: /a}", "operation 1: "},
           {"- {op: add, path: spec/a, value: 1}", "begin with '/'"},
           {"- {op: add, path: /kind/a, value: 1}", "no map or list at /kind"},
           {"- {op: add, path: /spec/no/a, value: 1}", "no map or list at /spec/no"},
           {"- {op: add, path: /a, value: 1}\n- {op: remove, path: /b}", "operation 2: key 'b'"},
           {"- {op: test, path: /kind, value: Job}", "operation 1: unsuccessful"},
           {"metadata: {name: other}", "changes the JobSet's kind, name"},
           {"metadata: {labels: null}", "namespace or queue"},
       }) {
    EXPECT_THAT(test::error_of([&] { patched_with(text); }), testing::HasSubstr(complaint));
  }
}

TEST(Patch, CopiesCannotGrowWithoutBound) {
  std::string text;
  for (int i = 0; i < 60; ++i)
    text += "- {op: copy, from: /spec, path: /spec/" + std::to_string(i) + "}\n";
  EXPECT_THAT(test::error_of([&] { patched_with(text); }), testing::HasSubstr("3 MiB"));
}

}  // namespace
}  // namespace xpk::workload
