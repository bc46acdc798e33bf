#include "xpk/monitor/pods.hpp"

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/replies.hpp"

namespace xpk::monitor {
namespace {

void check_index(Problems& problems, const kube::JobSet& jobset, std::string_view noun,
                 std::optional<int> index, std::int64_t count) {
  if (!index || *index < count) return;
  problems.add(fmt::format("workload {} has no {} {}", jobset.name(), noun, *index),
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

PodChoice PodChoice::within(const kube::JobSet& jobset) const {
  const auto& jobs = jobset.jobs;
  PodChoice choice = *this;
  // Where a head leads the workers, as in Pathways, it is the first job and they are the last.
  if (!jobs.empty() && (is_one_pod || names_an_index))
    choice.job = (names_an_index ? jobs.back() : jobs.front()).name;
  Problems problems;
  Strings containers;
  for (const kube::JobSet::ReplicatedJob& replicated : jobs) {
    if (!choice.job.empty() && replicated.name != choice.job) continue;
    check_index(problems, jobset, "slice", slice, replicated.replicas);
    check_index(problems, jobset, "worker", worker, replicated.pods);
    choice.count += (slice ? 1 : replicated.replicas) * (worker ? 1 : replicated.pods);
    append(containers, replicated.containers);
  }
  if (!container.empty() && !has(containers, container)) {
    problems.add(fmt::format("workload {} has no container {}", jobset.name(), container),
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

plan::Plan outline_pods(const Subject& subject, const PodChoice& choice, plan::Step then) {
  plan::Plan plan = outline_status(subject);
  plan.add(kube::get_page(subject.link.context, pod_collection(subject, choice)));
  return plan.then(plan::Plan({std::move(then)}));
}

std::vector<Pod> read_pods(plan::Executor& executor, const Subject& subject,
                           const kube::JobSet& jobset, const PodChoice& choice) {
  std::vector<Pod> pods =
      kube::list_any(executor, subject.link.context, pod_collection(subject, choice), Pod::parse);
  std::erase_if(pods, [&](const Pod& pod) { return !jobset.owns(pod); });
  return in_order(std::move(pods));
}

std::vector<Pod> read_pods_with_logs(plan::Executor& executor, const Subject& subject,
                                     const kube::JobSet& jobset, const PodChoice& choice) {
  std::vector<Pod> pods;
  if (!jobset.name().empty()) pods = read_pods(executor, subject, jobset, choice);
  if (subject.link.abilities.pod_server.empty()) return pods;
  const std::vector<Json> kept = kube::items_of(executor.read(
      {.title = "Find the logs of " + subject.name,
       .action = reach_pod(subject.link, {"pods", "--namespace=" + subject.space,
                                          "--selector=" + selector_of(subject, choice)})}));
  kube::JobSet owner = jobset;
  if (owner.name().empty() && !kept.empty()) {
    const Json& newest = *std::ranges::max_element(
        kept, {}, [](const Json& pod) { return number_at(pod, "/metadata/resourceVersion"); });
    owner.summary.owner_uid = kube::label_of(newest, kube::label::jobset_uid);
  }
  for (const Json& object : kept) {
    Pod pod = Pod::parse(object);
    pod.is_gone = true;
    if (owner.owns(pod) && std::ranges::count(pods, pod.uid, &Pod::uid) == 0)
      pods.push_back(std::move(pod));
  }
  return in_order(std::move(pods));
}

plan::Run reach_pod(const access::Link& link, const Strings& arguments) {
  if (link.abilities.pod_server.empty()) return kube::kubectl(link.context, arguments);
  process::Argv argv = link.abilities.pod_server;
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
