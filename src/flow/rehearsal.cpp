#include "xpk/flow/rehearsal.hpp"

#include <set>

#include <fmt/format.h>

#include "xpk/agent/api/resources.hpp"
#include "xpk/agent/driver/jobs.hpp"
#include "xpk/cluster/kubernetes/occupancy.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/queueing/demand.hpp"
#include "xpk/workload/jobsets.hpp"

namespace xpk::flow {
namespace {

using namespace std::chrono_literals;

/// No kubelet would ever confirm that their pods have stopped, so these have no grace period.
std::vector<Json> jobs_to_rehearse(const Json& jobset) {
  std::vector<Json> jobs = agent::jobs_of(jobset);
  for (Json& job : jobs) {
    job["spec"]["suspend"] = false;
    job["spec"]["template"]["spec"]["terminationGracePeriodSeconds"] = 0;
  }
  return jobs;
}

std::string selecting(const Strings& names) {
  return "labelSelector=" +
         url_encode(fmt::format("{} in ({})", kube::label::jobset, join(names, ",")));
}

/// Watches the pods of some Jobs.
class Watcher {
 public:
  Watcher(plan::Executor& executor, const kube::Context& context, const std::vector<Json>& jobs,
          std::string pod_query, Strings job_uids)
      : executor_(executor),
        context_(context),
        pod_query_(std::move(pod_query)),
        core_("/api/v1/namespaces/" + text_at(jobs.at(0), "/metadata/namespace")),
        job_uids_(std::move(job_uids)) {
    for (const Json& job : jobs) {
      unplaced_.slices.push_back({.pods = queueing::pods_at_once(job)});
      unplaced_.pods += unplaced_.slices.back().pods;
    }
  }

  Rehearsal await_verdict() {
    constexpr auto time_to_settle = 1s;  // The scheduler tries again when it learns of a new node.
    constexpr auto time_to_bind = 5s;
    constexpr auto patience = 1min;
    const process::Time start = executor_.now();
    std::pair<std::int64_t, std::int64_t> last = {-1, -1};
    process::Time changed = start;
    while (true) {
      Rehearsal rehearsal = look();
      if (rehearsal.is_placed()) return rehearsal;
      std::int64_t refused = 0;
      for (const auto& [reason, count] : rehearsal.reasons) {
        const bool may_pass =
            contains(reason, "unbound immediate") && executor_.now() - start < time_to_bind;
        if (!may_pass) refused += count;
      }
      if (const std::pair now(rehearsal.placed, refused); std::exchange(last, now) != now)
        changed = executor_.now();
      if (executor_.now() - changed > time_to_settle) {
        if (rehearsal.placed + refused >= rehearsal.pods || add_creation_errors(rehearsal))
          return rehearsal;
      }
      if (executor_.now() - changed > patience) {
        ++rehearsal.reasons["the scheduler has not answered for a minute"];
        return rehearsal;
      }
      executor_.pause(100ms + 1ms * rehearsal.pods / 2);
    }
  }

 private:
  using Counts = std::map<std::string, int>;

  Rehearsal look() {
    Rehearsal rehearsal = unplaced_;
    std::map<std::size_t, Counts> reasons_by_job;
    const kube::Collection pods = {
        .what = "the pods", .path = core_ + "/pods", .query = pod_query_};
    for (const kube::Pod& pod : kube::list_any(executor_, context_, pods, kube::Pod::parse)) {
      if (pod.node.empty()) {
        const std::string& reason = pod.why_unscheduled;
        if (!reason.empty()) ++reasons_by_job[pod.job_number][reason.substr(0, reason.find(". "))];
      } else if (pod.job_number < std::ssize(rehearsal.slices)) {
        Rehearsal::Slice& slice = rehearsal.slices[pod.job_number];
        ++slice.placed;
        ++rehearsal.placed;
        const std::string pool = pod.node.substr(0, pod.node.rfind('-'));  // Nodes are POOL-INDEX.
        if (!has(slice.pools, pool)) slice.pools.push_back(pool);
      }
    }
    // The pods of a Job are alike. Their messages differ only by when the scheduler looked.
    for (const auto& [job, counts] : reasons_by_job) {
      int& total =
          rehearsal
              .reasons[std::ranges::max_element(counts, {}, &Counts::value_type::second)->first];
      for (const auto& [reason, count] : counts) total += count;
    }
    return rehearsal;
  }

  /// The API server judges a pod only when the Job controller makes it.
  bool add_creation_errors(Rehearsal& rehearsal) {
    std::set<std::string> messages;
    kube::visit_all(
        executor_, context_,
        {.what = "the events",
         .path = core_ + "/events",
         .query = "fieldSelector=reason%3DFailedCreate"},
        [] {},
        [&](const Json& event) {
          if (has(job_uids_, text_at(event, "/involvedObject/uid")))
            messages.insert(text_at(event, "/message"));
        });
    if (!messages.empty())
      rehearsal.reasons[*messages.begin()] = static_cast<int>(rehearsal.pods - rehearsal.placed);
    return !messages.empty();
  }

  plan::Executor& executor_;
  const kube::Context& context_;
  std::string pod_query_;
  std::string core_;
  Strings job_uids_;
  Rehearsal unplaced_;
};

/// Stores the verdict with `record`. One that has failed then gives up its nodes with `release`.
Rehearsal conclude(plan::Executor& executor, const kube::Context& context, Rehearsal rehearsal,
                   plan::Run record, const plan::Plan& release) {
  plan::Plan ending({{.title = "Record the result", .action = std::move(record)}});
  executor.run(rehearsal.is_placed() ? ending : ending.then(release), plan::Progress::Style::quiet);
  if (rehearsal.is_placed()) return rehearsal;
  for (const auto& [pool, names] : cluster::Occupancy::observe(executor, context).tenants_by_pool())
    rehearsal.holders.push_back(pool + " (" + some_of(Strings(names.begin(), names.end()), 3) +
                                ")");
  return rehearsal;
}

plan::Step await_free_nodes(const kube::Context& context, const std::string& space,
                            const std::string& query) {
  const std::string pods = fmt::format("/api/v1/namespaces/{}/pods?limit=1&{}", space, query);
  return {.title = "Wait until the nodes are free",
          .action = plan::Wait{.probe = kube::kubectl(context, {"get", "--raw=" + pods}),
                               .busy_words = {R"("uid")"},
                               .deadline = 5min,
                               .interval = 0s}};
}

}  // namespace

plan::Plan plan_rehearsal(const kube::Context& context, const Json& jobset) {
  plan::Run run = kube::kubectl(
      context, {"create", R"(--output=jsonpath={.metadata.uid}{"\n"})", "--filename=-"});
  run.objects = jobs_to_rehearse(jobset);
  run.retry = plan::Retry::if_refused;
  const std::string title =
      fmt::format("Have the scheduler place its {}", count_of(std::ssize(run.objects), "Job"));
  return plan::Plan({{.title = title, .action = std::move(run)}});
}

Rehearsal rehearse(plan::Executor& executor, const kube::Context& context, const std::string& space,
                   const std::string& name) {
  const Json jobset =
      workload::jobset_of(executor.read(workload::get_jobset(context, space, name)), context.name);
  if (jobset.is_null())
    throw Error(Fault::failure, fmt::format("workload {} was deleted as it was made", name));
  const plan::Outcome created =
      executor.run(plan_rehearsal(context, jobset), plan::Progress::Style::quiet).front();
  Strings job_uids;
  for (const std::string_view line : lines(created.out)) job_uids.emplace_back(line);
  const Rehearsal rehearsal =
      Watcher(executor, context, agent::jobs_of(jobset), selecting({name}), job_uids)
          .await_verdict();
  const std::string note = fmt::format("{}={}", kube::rehearsal_annotation, rehearsal.verdict());
  return conclude(executor, context, rehearsal,
                  kube::kubectl(context, {"annotate", kube::jobsets, name, "--namespace=" + space,
                                          "--overwrite", note}),
                  plan_release(context, space, {name}));
}

Rehearsal rehearse_job(plan::Executor& executor, const kube::Context& context, const Json& job) {
  const std::string name = kube::name_of(job);
  const std::string space = kube::space_of(job);
  const std::string query = "labelSelector=job-name%3D" + name;
  const Rehearsal rehearsal =
      Watcher(executor, context, std::vector<Json>(1, job), query, {kube::uid_of(job)})
          .await_verdict();
  Json patch;
  patch["metadata"]["annotations"][kube::rehearsal_annotation] = rehearsal.verdict();
  patch["spec"]["suspend"] = !rehearsal.is_placed();  // Its controller then deletes the pods.
  return conclude(executor, context, rehearsal,
                  kube::kubectl(context, {"patch", "jobs.batch/" + name, "--namespace=" + space,
                                          "--type=merge", "--patch=" + patch.dump()}),
                  plan::Plan({await_free_nodes(context, space, query)}));
}

Strings read_rehearsals(plan::Executor& executor, const kube::Context& context) {
  std::set<std::string> names;
  for (const agent::Resource kind :
       {agent::resource::jobsets, agent::resource::jobs, agent::resource::pods}) {
    kube::visit_all(
        executor, context, {.what = fmt::format("the {}", kind.plural), .path = kind.path()}, [] {},
        [&](const Json& object) {
          if (at(object, "/metadata/ownerReferences").empty() && !kube::is_being_deleted(object))
            names.insert(kube::name_of(object));
        });
  }
  return {names.begin(), names.end()};
}

plan::Plan plan_release(const kube::Context& context, const std::string& space,
                        const Strings& names) {
  constexpr std::size_t per_call = 250;
  plan::Plan plan;
  for (auto first = names.begin(); first != names.end();) {
    const auto last = first + std::min<std::ptrdiff_t>(per_call, names.end() - first);
    const std::string query = selecting({std::exchange(first, last), last});
    const std::string jobs = kube::jobs_path(space) + "?propagationPolicy=Background&" + query;
    plan.then(plan::Plan({{.title = "Delete the rehearsal's Jobs",
                           .action = kube::kubectl(context, {"delete", "--raw=" + jobs})}}));
    plan.then(plan::Plan({await_free_nodes(context, space, query)}));
  }
  return plan;
}

}  // namespace xpk::flow
