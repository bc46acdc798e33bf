#include "xpk/monitor/pods.hpp"

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/replies.hpp"

namespace xpk::monitor {
namespace {

Container container_of(const Json& status) {
  const Json& ended = at(status, "/state/terminated");
  const Json& stopped = ended.is_null() ? at(status, "/state/waiting") : ended;
  Container container{.name = text_at(status, "/name"),
                      .is_running = !at(status, "/state/running").is_null(),
                      .finished = text_at(ended, "/finishedAt"),
                      .reason = text_at(stopped, "/reason"),
                      .message = text_at(stopped, "/message")};
  if (!ended.is_null()) container.exit_code = number_at(ended, "/exitCode");
  container.has_log = container.is_running || !at(status, "/lastState/terminated").is_null() ||
                      (!ended.is_null() && container.reason != "ContainerStatusUnknown");
  return container;
}

std::int64_t workers_of(const Json& replicated_job) {
  return std::max<std::int64_t>(number_at(replicated_job, "/template/spec/parallelism"), 1);
}

void check_index(Problems& problems, const Json& jobset, std::string_view noun,
                 std::optional<int> index, std::int64_t count) {
  if (!index || *index < count) return;
  problems.add(fmt::format("workload {} has no {} {}", kube::name_of(jobset), noun, *index),
               fmt::format("--{} goes from 0 to {}.", noun, count - 1));
}

std::string selector_of(const Subject& subject, const PodChoice& choice) {
  using namespace kube::label;
  std::string selector = fmt::format("{}={}", subject.is_job ? "job-name" : jobset, subject.name);
  if (!choice.job.empty()) selector += fmt::format(",{}={}", replicated_job, choice.job);
  if (choice.slice) selector += fmt::format(",{}={}", job_index, *choice.slice);
  if (choice.worker) selector += fmt::format(",{}={}", pod_index, *choice.worker);
  return selector;
}

std::vector<Pod> in_order(std::vector<Pod> pods) {
  std::ranges::sort(pods, {}, [](const Pod& pod) {
    // Times count whole seconds, and a pod can be replaced within one.
    return std::tuple_cat(std::tie(pod.job, pod.slice, pod.worker, pod.attempt, pod.created),
                          std::tuple(!pod.is_gone, !pod.has_ended()));
  });
  return pods;
}

}  // namespace

std::optional<Pod> Pod::parse(const Json& object, const Json& jobset) {
  const auto label = [&](const char* key) { return entry_at(object, "/metadata/labels", key); };
  const std::string created = text_at(object, "/metadata/creationTimestamp");
  const std::string owner = label(kube::label::jobset_uid);  // Since JobSet 0.9.
  if (owner.empty() ? created < text_at(jobset, "/metadata/creationTimestamp")
                    : owner != text_at(jobset, "/metadata/uid")) {
    return std::nullopt;
  }
  Pod pod{.name = kube::name_of(object),
          .uid = text_at(object, "/metadata/uid"),
          .created = created,
          .job = label(kube::label::replicated_job),
          .slice = parse_integer(label(kube::label::job_index)).value_or(0),
          .worker = parse_integer(label(kube::label::pod_index)).value_or(0),
          .attempt = parse_integer(label(kube::label::attempt)).value_or(0),
          .phase = text_at(object, "/status/phase"),
          .node = text_at(object, "/spec/nodeName"),
          .is_being_deleted = !at(object, "/metadata/deletionTimestamp").is_null(),
          .disruption = text_at(object, "/status/message")};
  if (pod.node.empty()) {
    pod.why_unscheduled = text_at(kube::find_condition(object, "PodScheduled"), "/message");
  }
  if (kube::condition_holds(object, "DisruptionTarget")) {
    pod.disruption = text_at(kube::find_condition(object, "DisruptionTarget"), "/message");
  }
  for (const char* path : {"/status/containerStatuses", "/status/initContainerStatuses"}) {
    std::ranges::transform(at(object, path), std::back_inserter(pod.containers), container_of);
  }
  return pod;
}

PodChoice PodChoice::check(Problems& problems, const PodOptions& options) {
  const auto index = [&](const char* flag, const std::optional<std::string>& text) {
    if (text) return std::optional(check_number(problems, flag, *text, {0}));
    return options.all ? std::nullopt : std::optional(0);
  };
  if (!options.container.empty() && !is_dns_label(options.container)) {
    problems.add(fmt::format("--container cannot be '{}'", options.container),
                 "Give the name of a container, such as jax-tpu.");
  }
  return {.slice = index("--slice", options.slice),
          .worker = index("--worker", options.worker),
          .container = options.container,
          .is_one_pod = !options.all,
          .names_an_index = options.slice || options.worker};
}

PodChoice PodChoice::within(const Json& jobset) const {
  const Json& jobs = at(jobset, "/spec/replicatedJobs");
  PodChoice choice = *this;
  // Where a head leads the workers, as in Pathways, it is the first job and they are the last.
  if (!jobs.empty() && (is_one_pod || names_an_index)) {
    choice.job = text_at(names_an_index ? jobs.back() : jobs.front(), "/name");
  }
  Problems problems;
  Strings containers;
  for (const Json& replicated : jobs) {
    if (!choice.job.empty() && text_at(replicated, "/name") != choice.job) continue;
    const std::int64_t slices = number_at(replicated, "/replicas");
    check_index(problems, jobset, "slice", slice, slices);
    check_index(problems, jobset, "worker", worker, workers_of(replicated));
    choice.count += (slice ? 1 : slices) * (worker ? 1 : workers_of(replicated));
    const Json& pod = at(replicated, "/template/spec/template/spec");
    for (const char* list : {"/containers", "/initContainers"}) {
      for (const Json& entry : at(pod, list)) containers.push_back(text_at(entry, "/name"));
    }
  }
  if (!container.empty() && !has(containers, container)) {
    problems.add(fmt::format("workload {} has no container {}", kube::name_of(jobset), container),
                 "It has " + join(containers) + ".");
  }
  problems.raise(Fault::failure);
  if (container.empty() && !containers.empty() && (is_one_pod || containers.size() == 1)) {
    choice.container = containers.front();
  }
  return choice;
}

kube::Collection pod_collection(const Subject& subject, const PodChoice& choice) {
  return {.what = "the pods of " + subject.name,
          .path = fmt::format("/api/v1/namespaces/{}/pods", subject.space),
          .query = "labelSelector=" + url_encode(selector_of(subject, choice))};
}

std::vector<Pod> read_pods(plan::Executor& executor, const Subject& subject, const Json& jobset,
                           const PodChoice& choice) {
  std::vector<Pod> pods;
  kube::visit_all(
      executor, subject.link.context, pod_collection(subject, choice), [&] { pods.clear(); },
      [&](const Json& object) {
        if (std::optional<Pod> pod = Pod::parse(object, jobset)) pods.push_back(std::move(*pod));
      });
  return in_order(std::move(pods));
}

std::vector<Pod> read_pods_with_logs(plan::Executor& executor, const Subject& subject,
                                     const Json& jobset, const PodChoice& choice) {
  std::vector<Pod> pods;
  if (!jobset.is_null()) pods = read_pods(executor, subject, jobset, choice);
  if (subject.link.agent_folder.empty()) return pods;
  const std::vector<Json> kept = kube::items_of(executor.read(
      {.title = "Find the logs of " + subject.name,
       .action = reach_pod(subject.link, {"pods", "--namespace=" + subject.space,
                                          "--selector=" + selector_of(subject, choice)})}));
  Json owner = jobset;
  if (owner.is_null() && !kept.empty()) {
    const Json& newest = *std::ranges::max_element(
        kept, {}, [](const Json& pod) { return number_at(pod, "/metadata/resourceVersion"); });
    owner["metadata"]["uid"] = entry_at(newest, "/metadata/labels", kube::label::jobset_uid);
  }
  for (const Json& object : kept) {
    std::optional<Pod> pod = Pod::parse(object, owner);
    if (!pod || std::ranges::count(pods, pod->uid, &Pod::uid) > 0) continue;
    pod->is_gone = true;
    pods.push_back(std::move(*pod));
  }
  return in_order(std::move(pods));
}

plan::Run reach_pod(const access::Link& link, const Strings& arguments) {
  if (link.agent_folder.empty()) return kube::kubectl(link.context, arguments);
  process::Argv argv = access::agent_command(link.agent_folder);
  append(argv, arguments);
  return {.argv = std::move(argv)};
}

std::optional<Obstacle> obstacle_of(const Pod& pod) {
  using enum Obstacle::Kind;
  if (pod.has_ended() || pod.is_being_deleted) return std::nullopt;
  if (!pod.why_unscheduled.empty()) {
    return Obstacle{.kind = scheduling, .reason = "Unschedulable", .message = pod.why_unscheduled};
  }
  for (const Container& waiting : pod.containers) {
    if (waiting.exit_code || waiting.reason.empty() || waiting.reason == "ContainerCreating" ||
        waiting.reason == "PodInitializing") {
      continue;
    }
    return Obstacle{.kind = contains(waiting.reason, "Image") ? image : container,
                    .reason = waiting.reason,
                    .message = waiting.message};
  }
  return std::nullopt;
}

}  // namespace xpk::monitor
