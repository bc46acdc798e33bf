#pragma once

#include <fmt/format.h>

#include "support/fake_cluster.hpp"
#include "support/support.hpp"
#include "xpk/flow/wait.hpp"

namespace xpk::test {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

/// A cluster that answers at once, and keeps a list of what it was asked for.
struct FakeBackend : flow::Backend {
  Strings asked;
  std::function<void(flow::Provisioned&)> alter = [](auto& /*made*/) {};

  FakeBackend() : Backend({.cluster = "demo", .context = {.name = "fake"}}) {}

  access::Abilities& can() { return target_.abilities; }
  void open(flow::Run& /*run*/, const Strings& /*cloud_flags*/) override {}
  access::Link connect(flow::Run& /*run*/, const FirstReads& first_reads) override {
    first_reads(assumed_link());
    return assumed_link();
  }
  flow::Provisioned provision(flow::Run& /*run*/, const cluster::Spec& spec) override {
    asked.push_back("provision " + spec.device.amount(spec.vms()));
    flow::Provisioned made{.spec = spec, .link = assumed_link()};
    alter(made);
    return made;
  }
  plan::Plan plan_removal(flow::Run& /*run*/) override {
    return plan::Plan({{.title = "Remove it",
                        .action = plan::Run{.argv = {"remove"}},
                        .effect = plan::Effect::destroy,
                        .loss = "All of it goes."}});
  }
  void forget(flow::Run& /*run*/) override { asked.emplace_back("forget"); }
  std::vector<gcloud::Cluster> list(flow::Run& /*run*/) override { return {}; }
};

/// A real Run over a scripted system, with a cluster that has a queue.
struct Stage : testing::Test {
  FakeRunner runner;
  FakeCluster cluster{runner};
  FakeTerminal terminal;
  TemporaryFolder home;
  Environment environment{{{"HOME", home.path()}, {"USER", "tester"}}};
  flow::Console console{terminal};
  flow::RunOptions options;
  FakeBackend backend;
  Strings logged;
  flow::OpenLog open_log = [this](const monitor::PodChoice& /*pods*/) {
    return [this](std::span<const monitor::LogLine> lines) {
      for (const monitor::LogLine& line : lines) logged.emplace_back(line.text);
      return true;
    };
  };

  Stage() {
    cluster.put_yaml(R"(
      kind: LocalQueue
      metadata: {name: multislice-queue, namespace: default}
      spec: {clusterQueue: cluster-queue})");
  }

  /// Made at the first call, from the `options`.
  flow::Run& run() {
    if (!run_) run_.emplace(options, environment, console, &runner);
    return *run_;
  }

  /// What a dry run or a preview of the flow would show.
  plan::Plan plan_of(flow::Mode mode, const std::function<void()>& the_flow) {
    options.mode = mode;
    try {
      the_flow();
      run().stop_unless_real();
    } catch (const flow::PlanIsComplete& end) {
      return end.plan;
    }
    throw std::logic_error("the run was real");
  }

  std::size_t calls_with(std::string_view fragment) const {
    return runner.seconds_of(fragment).size();
  }

  monitor::Subject named(const std::string& name) const {
    return {backend.assumed_link(), "default", name};
  }

  /// A JobSet of two pods, and Kueue's record of it, which has that condition.
  void add_workload(const std::string& name, const std::string& condition = "Admitted") {
    cluster.put_yaml(fmt::format(R"(
      kind: JobSet
      metadata: {{name: {}, namespace: default}}
      spec:
        replicatedJobs:
          - name: slice-job
            replicas: 1
            template: {{spec: {{parallelism: 2, template: {{spec: {{containers: [{{name: main}}]}}}}}}}})",
                                 name));
    cluster.put_yaml(fmt::format(R"(
      kind: Workload
      apiVersion: kueue.x-k8s.io/v1beta2
      metadata:
        name: jobset-{0}
        namespace: default
        labels: {{kueue.x-k8s.io/job-uid: uid-{0}}}
        ownerReferences: [{{kind: JobSet, name: {0}, uid: uid-{0}, controller: true}}]
      spec: {{queueName: multislice-queue}}
      status: {{conditions: [{{type: {1}, status: 'True'}}]}})",
                                 name, condition));
  }

  /// `state` is that of its container, in YAML.
  void add_pod(const std::string& workload, int worker, const std::string& phase = "Running",
               const std::string& state = "{running: {startedAt: now}}",
               const std::string& container = "main") {
    cluster.put_yaml(fmt::format(R"(
      kind: Pod
      metadata:
        name: {0}-{1}
        namespace: default
        labels:
          job-name: {0}
          jobset.sigs.k8s.io/jobset-name: {0}
          jobset.sigs.k8s.io/jobset-uid: uid-{0}
          jobset.sigs.k8s.io/replicatedjob-name: slice-job
          jobset.sigs.k8s.io/job-index: '0'
          batch.kubernetes.io/job-completion-index: '{1}'
      spec: {{nodeName: demo-np-0-{1}}}
      status: {{phase: {2}, containerStatuses: [{{name: {4}, state: {3}}}]}})",
                                 workload, worker, phase, state, container));
  }

  static void set_condition(Json& object, const char* type) {
    object["status"]["conditions"] = Json::array({{{"type", type}, {"status", "True"}}});
  }

  void end(const char* kind, const std::string& name, const char* condition) {
    set_condition(cluster.put(cluster.find(kind, name)), condition);
  }

 private:
  std::optional<flow::Run> run_;
};

/// The spec of `cluster create` for that many v5p-16 slices on Spot VMs.
inline cluster::Spec slices_of_v5p(int count) {
  Problems problems;
  cluster::Spec spec = cluster::make_spec(problems, "demo",
                                          {.device = {.tpu_type = "v5p-16"},
                                           .num_slices = std::to_string(count),
                                           .capacity = {.spot = true}},
                                          {});
  problems.raise(Fault::usage);
  return spec;
}

}  // namespace xpk::test
