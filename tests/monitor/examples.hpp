#pragma once

#include <fmt/format.h>

#include "support/support.hpp"
#include "xpk/base/yaml.hpp"
#include "xpk/monitor/pods.hpp"

namespace xpk::monitor {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

inline Json yaml(const std::string& text) { return parse_yaml(text, "the test"); }

/// `object`, with a merge patch in YAML.
inline Json with(Json object, const std::string& patch) {
  object.merge_patch(yaml(patch));
  return object;
}

inline const Subject train = {
    .link = access::Link::assumed({.cluster = "demo", .place = gcloud::Place::at("p", "us-east5")}),
    .space = "default",
    .name = "train"};

/// Two slices of two VMs.
inline Json a_jobset() {
  return yaml(R"(
    metadata: {name: train, namespace: default, uid: u1, creationTimestamp: '2026-01-01T10:00:00Z'}
    spec:
      replicatedJobs:
        - name: slice-job
          replicas: 2
          template: {spec: {parallelism: 2, template: {spec: {containers: [{name: jax-tpu}]}}}})");
}

inline Json holding(Json object, const char* type, const char* reason = "",
                    const std::string& message = "", const char* status = "True") {
  object["status"]["conditions"].push_back(
      {{"type", type}, {"status", status}, {"reason", reason}, {"message", message}});
  return object;
}

/// Kueue's record of a workload that needs 16 chips.
inline Json a_record(const std::string& name = "train") {
  return yaml(fmt::format(R"(
    metadata:
      {{name: jobset-{0}, uid: r-{0}, namespace: default, creationTimestamp: '2026-01-01T10:00:00Z',
        ownerReferences: [{{kind: JobSet, name: {0}, controller: true}}]}}
    spec:
      queueName: lq
      priority: 500
      podSets:
        - count: 4
          template: {{spec: {{containers: [{{resources: {{limits: {{google.com/tpu: '4'}}}}}}]}}}})",
                          name));
}

inline Json admitted(Json record) {
  return with(holding(holding(std::move(record), "QuotaReserved"), "Admitted"), R"(
    status:
      admission: {clusterQueue: cq, podSetAssignments: [{resourceUsage: {google.com/tpu: '16'}}]})");
}

inline Status status_of(Json record, const Json& jobset = a_jobset()) {
  return {.jobset = kube::JobSet::parse(jobset),
          .record = std::move(record),
          .kueue_version = "v1beta2"};
}

/// `state` is that of its container, in YAML.
inline Json a_pod(int slice, int worker, const char* phase = "Running",
                  const std::string& state = "{running: {startedAt: now}}") {
  return yaml(fmt::format(R"(
    metadata:
      name: pod-{0}-{1}
      uid: p-{0}-{1}
      labels:
        jobset.sigs.k8s.io/jobset-uid: u1
        jobset.sigs.k8s.io/replicatedjob-name: slice-job
        jobset.sigs.k8s.io/job-index: '{0}'
        batch.kubernetes.io/job-completion-index: '{1}'
    spec: {{nodeName: node}}
    status: {{phase: {2}, containerStatuses: [{{name: jax-tpu, state: {3}}}]}})",
                          slice, worker, phase, state));
}

inline std::vector<Pod> pods_of(const std::vector<Json>& objects) {
  std::vector<Pod> pods;
  pods.reserve(objects.size());
  for (const Json& object : objects) pods.push_back(Pod::parse(object));
  return pods;
}

}  // namespace xpk::monitor
