#pragma once

#include "support/support.hpp"
#include "xpk/agent/driver/jobs.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/workload/manifest.hpp"

namespace xpk::agent::examples {

/// The JobSet that `workload create` stores, with these options changed.
inline Json jobset(const std::string& name, const std::string& device, int slices,
                   const std::function<void(workload::Options&)>& change = {}) {
  workload::Options options{.name = name,
                            .command = "python3 train.py",
                            .device = {.device_type = device},
                            .num_slices = std::to_string(slices),
                            .image = "trainer:1"};
  if (change) change(options);
  Problems problems;
  const workload::Spec spec = workload::make_spec(problems, options, {});
  problems.raise(Fault::usage);
  Json result = workload::make_jobset(
      spec, workload::place(spec, workload::State::assumed(spec, "demo"), "demo"), {});
  result["metadata"]["uid"] = "uid-of-" + name;
  return result;
}

/// The pod of that index, as the Job controller and the API server make it.
inline Json pod_of(const Json& job, int index) {
  Json pod = at(job, "/spec/template");
  const std::string host = kube::name_of(job) + "-" + std::to_string(index);
  pod["metadata"].update({{"name", host + "-abcde"},
                          {"namespace", kube::space_of(job)},
                          {"uid", "uid-of-" + host},
                          {"ownerReferences", owned_by(job)}});
  for (const char* marks : {"labels", "annotations"})
    pod["metadata"][marks][kube::label::pod_index] = std::to_string(index);
  pod["spec"].update({{"hostname", host}, {"nodeName", "node-0"}});
  for (Json& container : pod["spec"]["containers"]) {
    for (Json& limit : container["resources"]["limits"]) limit = limit.dump();
  }
  return pod;
}

}  // namespace xpk::agent::examples
