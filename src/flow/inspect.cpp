#include "xpk/flow/inspect.hpp"

#include "xpk/access/controllers.hpp"
#include "xpk/kube/replies.hpp"
#include "xpk/monitor/describe.hpp"
#include "xpk/queueing/usage.hpp"
#include "xpk/workload/listing.hpp"

namespace xpk::flow {
namespace {

/// Without a link, only the cloud is asked.
std::vector<monitor::Probe> probes(const access::Target& cluster,
                                   const std::optional<access::Link>& link,
                                   const std::string& space) {
  std::vector<monitor::Probe> all;
  if (cluster.place) all = monitor::cloud_probes(*cluster.place, cluster.cluster);
  if (link) append(all, monitor::cluster_probes(*link, space));
  return all;
}

plan::Plan outline_inspection(const access::Target& cluster, const std::string& space,
                              const std::string& workload) {
  const access::Link link = access::Link::assumed(cluster);
  plan::Plan plan;
  for (const monitor::Probe& probe : probes(cluster, link, space)) plan.add(probe.read);
  plan.add(kube::first_page_of_workloads(link.context, space));
  if (workload.empty()) return plan;
  const monitor::Subject subject{.link = link, .space = space, .name = workload};
  return plan.then(monitor::outline_status(subject)).then(monitor::outline_evidence(subject));
}

}  // namespace

Queues read_queues(Run& run, Backend& backend, const std::optional<std::string>& space) {
  const auto reads = [&](const kube::Context& context) {
    std::vector<plan::Step> steps = {queueing::get_cluster_queues(context),
                                     kube::if_permitted(queueing::get_flavors(context))};
    if (space) steps.push_back(queueing::get_local_queues(context, *space));
    return steps;
  };
  const auto [link, replies] = backend.read(
      run, plan::Plan(reads(backend.context())),
      [&](const access::Link& trial) { return run.executor().read(reads(trial.context)); });
  if (!replies.front().answered()) throw workload::no_kueue(link.cluster);
  Queues queues{.local_queues = {}, .cluster_queues = queueing::cluster_queues_in(replies.front())};
  if (space) queues.local_queues = queueing::local_queues_in(replies.back(), queues.cluster_queues);
  if (!queueing::may_miss_usage(queues.cluster_queues, replies[1])) return queues;
  const std::string api = text_at(kube::first_item_of(replies[0]), "/apiVersion");
  const kube::Collection all = kube::workload_collection(split(api, '/').back(), "");
  if (!run.executor()
           .read(kube::if_permitted(kube::get_path(link.context, all.what, all.path + "?limit=1")))
           .answered())
    return queues;
  const auto records = kube::list_any(run.executor(), link.context, all, queueing::Holder::parse);
  queueing::add_missed_usage(queues.cluster_queues, records, "");
  if (space) queueing::add_missed_usage(queues.local_queues, records, *space);
  return queues;
}

std::vector<monitor::Section> inspect(Run& run, Backend& backend, const std::string& space,
                                      const std::string& workload) {
  run.stop_unless_real([&] { return outline_inspection(backend.target(), space, workload); });
  plan::Executor& executor = run.executor();
  std::vector<monitor::Section> sections;
  std::optional<access::Link> link;
  try {
    link = backend.connect(run, [&](const access::Link& trial) {
      executor.read(access::get_kueue_api(trial.context));
      backend.require_team(run, trial);
    });
  } catch (const plan::StepError& error) {
    sections.push_back(monitor::failed_section("Reaching the cluster", error));
  }
  append(sections, monitor::run_probes(executor, probes(backend.target(), link, space)));
  if (!link) return sections;
  append(sections, monitor::run_probes(executor, monitor::further_probes(*link, sections)));
  append(sections, monitor::inspect_workloads(executor, *link, space));
  if (!workload.empty()) {
    append(sections,
           monitor::inspect_workload(executor, {.link = *link, .space = space, .name = workload}));
  }
  if (link->gke) sections.push_back(monitor::console_links(*link->gke, space, workload));
  return sections;
}

}  // namespace xpk::flow
