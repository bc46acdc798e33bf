#include "xpk/agent/driver/jobs.hpp"

#include <map>

#include <fmt/format.h>

#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/workloads.hpp"

namespace xpk::agent {
namespace {

constexpr auto job_key = "jobset.sigs.k8s.io/job-key";

void make_exclusive(Json& pod, const std::string& node_label, const std::string& key) {
  const auto require = [&](const char* kind, Json expressions) {
    pod["affinity"][kind]["requiredDuringSchedulingIgnoredDuringExecution"].push_back(
        {{"topologyKey", node_label},
         {"namespaceSelector", Json::object()},
         {"labelSelector", {{"matchExpressions", std::move(expressions)}}}});
  };
  const auto test = [&](const char* operation) {
    return Json{{"key", job_key}, {"operator", operation}, {"values", Json::array({key})}};
  };
  require("podAffinity", Json::array({test("In")}));
  require("podAntiAffinity",
          Json::array({{{"key", job_key}, {"operator", "Exists"}}, test("NotIn")}));
}

std::int64_t replicas_of(const Json& replicated) { return replicated.value("replicas", 1); }

std::string group_of(const Json& replicated) { return replicated.value("groupName", "default"); }

/// Jobs so far, in all and by group.
struct Tally {
  std::int64_t all = 0;
  std::map<std::string, std::int64_t> by_group{};

  void add(const Json& replicated, std::int64_t count) {
    all += count;
    by_group[group_of(replicated)] += count;
  }
};

/// The labels, and annotations too, that tell a Job and its pods where they stand.
Json marks_of(const Json& jobset, const Json& replicated, std::int64_t index, Tally& before,
              Tally& total) {
  const std::string group = group_of(replicated);
  Json marks = {{kube::label::jobset, kube::name_of(jobset)},
                {kube::label::jobset_uid, kube::uid_of(jobset)},
                {kube::label::replicated_job, at(replicated, "/name")},
                {"jobset.sigs.k8s.io/group-name", group}};
  const auto numbers = std::to_array<std::pair<const char*, std::int64_t>>({
      {kube::label::job_index, index},
      {kube::label::job_number, before.all},
      {kube::label::attempt, number_at(jobset, "/status/restarts")},
      {"jobset.sigs.k8s.io/replicatedjob-replicas", replicas_of(replicated)},
      {"jobset.sigs.k8s.io/global-replicas", total.all},
      {"jobset.sigs.k8s.io/group-replicas", total.by_group[group]},
      {"jobset.sigs.k8s.io/job-group-index", before.by_group[group]},
  });
  for (const auto& [key, number] : numbers) marks[key] = std::to_string(number);
  if (const Json& leader = at(jobset, "/spec/coordinator"); !leader.is_null()) {
    marks["jobset.sigs.k8s.io/coordinator"] = fmt::format(
        "{}-{}-{}-{}.{}", kube::name_of(jobset), text_at(leader, "/replicatedJob"),
        number_at(leader, "/jobIndex"), number_at(leader, "/podIndex"), subdomain_of(jobset));
  }
  return marks;
}

Json job_of(const Json& jobset, const Json& replicated, std::int64_t index, Json marks) {
  const std::string name =
      fmt::format("{}-{}-{}", kube::name_of(jobset), text_at(replicated, "/name"), index);
  marks[job_key] = kube::sha1_of(fmt::format("{}/{}", kube::space_of(jobset), name));
  Json job = at(replicated, "/template");
  job.merge_patch(kube::object("batch/v1", "Job", name, kube::space_of(jobset)));
  job["metadata"]["ownerReferences"] = owned_by(jobset);
  std::string node_label = kube::annotation_of(job, kube::exclusive_topology);
  if (node_label.empty()) node_label = kube::annotation_of(jobset, kube::exclusive_topology);
  for (Json* metadata : {&job["metadata"], &job["spec"]["template"]["metadata"]}) {
    (*metadata)["labels"].update(marks);
    (*metadata)["annotations"].update(marks);
    if (!node_label.empty()) (*metadata)["annotations"][kube::exclusive_topology] = node_label;
  }
  job["spec"]["suspend"] = kube::is_suspended(jobset);
  job["spec"].emplace("completionMode", "Indexed");
  Json& pod = job["spec"]["template"]["spec"];
  pod.emplace("restartPolicy", "OnFailure");
  if (at(jobset, "/spec/network/enableDNSHostnames") != false)
    pod["subdomain"] = subdomain_of(jobset);
  pod.erase("schedulerName");  // A local cluster has only the default one.
  if (!node_label.empty()) make_exclusive(pod, node_label, marks[job_key]);
  return job;
}

}  // namespace

Json owned_by(const Json& owner) {
  const bool is_job = kube::is_job(owner);
  return Json::array({{{"apiVersion", is_job ? "batch/v1" : kube::jobset_api},
                       {"kind", is_job ? "Job" : "JobSet"},
                       {"name", kube::name_of(owner)},
                       {"uid", kube::uid_of(owner)},
                       {"controller", true},
                       {"blockOwnerDeletion", true}}});
}

std::vector<Json> jobs_of(const Json& jobset) {
  Tally total;
  for (const Json& replicated : at(jobset, "/spec/replicatedJobs"))
    total.add(replicated, replicas_of(replicated));
  Tally before;
  std::vector<Json> jobs;
  for (const Json& replicated : at(jobset, "/spec/replicatedJobs")) {
    for (std::int64_t index = 0; index < replicas_of(replicated); ++index) {
      jobs.push_back(
          job_of(jobset, replicated, index, marks_of(jobset, replicated, index, before, total)));
      before.add(replicated, 1);
    }
  }
  return jobs;
}

std::string subdomain_of(const Json& jobset) {
  const std::string chosen = text_at(jobset, "/spec/network/subdomain");
  return chosen.empty() ? kube::name_of(jobset) : chosen;
}

}  // namespace xpk::agent
