#include "xpk/cluster/health.hpp"

#include <fmt/format.h>

#include "xpk/access/controllers.hpp"
#include "xpk/access/records.hpp"
#include "xpk/base/data.hpp"
#include "xpk/base/quantity.hpp"
#include "xpk/base/version.hpp"
#include "xpk/cluster/slices.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/replies.hpp"
#include "xpk/queueing/queues.hpp"

namespace xpk::cluster {
namespace {

using Grade = Finding::Grade;

const queueing::QueueRef usual_queue;

/// The command that installs what is missing and touches no node pool.
std::string repair_command(const access::Link& link, const access::Records& records,
                           std::span<const queueing::Queue> queues) {
  std::string hardware = records.hardware_flags();
  // Only the user knows the hardware then.
  if (hardware.empty())
    return link.abilities.has_controllers ? "xpk cluster adapt --help"
                                          : "xpk cluster create --help";
  if (const queueing::Queue* const queue =
          queueing::find_queue(queues, usual_queue.cluster_queue)) {
    for (const queueing::Quota& quota : queue->quotas) {
      if (&quota == queue->quotas.data() || quota.flavor != queue->quotas.front().flavor) continue;
      if (quota.resource == "memory") hardware += " --memory-limit=" + quota.nominal;
      if (quota.resource == "cpu")
        hardware += fmt::format(" --cpu-limit={:.0f}", parse_quantity(quota.nominal).value_or(0));
    }
  }
  if (!link.abilities.has_controllers)
    return fmt::format("xpk cluster create {} --cluster={} {}", link.abilities.flag, link.cluster,
                       hardware);
  return fmt::format("xpk cluster adapt {} {}", link.flags(), hardware);
}

Finding judge_controller(const std::string& title, const kube::Deployment& deployment,
                         const access::Link& link, std::span<const Json> objects,
                         const std::string& repair) {
  if (!link.abilities.runs_pods)
    return {.subject = title, .detail = "its objects are stored, and no controller runs"};
  if (!link.abilities.has_controllers)
    return {.subject = title, .detail = "its part is done by " + link.abilities.controllers};
  const Json& live = access::find_controller(objects, deployment);
  if (live.is_null()) return {title, Grade::failed, "is not installed", repair};
  std::string version = access::installed_version(live);
  if (version.empty()) version = "an unknown version";
  if (number_at(live, "/status/availableReplicas") == 0) {
    return {title, Grade::failed, version + " has no pod that is ready",
            shell_join(Strings{"kubectl", "--context=" + link.context.name, "describe", "pods",
                               "--namespace=" + kube::space_of(live)})};
  }
  const std::string pinned = text_at(data::json("pins.yaml").at(lower(title)), "/version");
  if (is_older(version, pinned))
    return {title, Grade::warning, fmt::format("{} is older than {}", version, pinned), repair};
  return {.subject = title, .detail = version};
}

Finding judge_queues(const plan::Outcome& cluster_reply, const plan::Outcome& local_reply,
                     const std::string& repair) {
  const std::vector<queueing::Queue> cluster_queues = queueing::cluster_queues_in(cluster_reply);
  const std::vector<queueing::Queue> local_queues =
      queueing::local_queues_in(local_reply, cluster_queues);
  const auto failure = [&](std::string detail) {
    return Finding{"queues", Grade::failed, std::move(detail), repair};
  };
  const queueing::Queue* const entrance = queueing::find_queue(local_queues, usual_queue.name);
  if (entrance == nullptr)
    return failure(fmt::format("LocalQueue {} is missing", usual_queue.name));
  const queueing::Queue* const queue =
      queueing::find_queue(cluster_queues, entrance->cluster_queue);
  if (queue == nullptr)
    return failure(fmt::format("ClusterQueue {} is missing", entrance->cluster_queue));
  if (!queue->why_inactive.empty())
    return failure(fmt::format("{} is inactive: {}", queue->name, queue->why_inactive));
  Strings quotas;
  for (const queueing::Quota& quota : queue->quotas)
    quotas.push_back(quota.nominal + " " + quota.resource);
  return {.subject = "queues",
          .detail = fmt::format("{} feeds {}, with {}", entrance->name, queue->name, join(quotas))};
}

Finding judge_records(const access::Link& link, std::span<const Json> objects,
                      const std::string& repair) {
  for (const Json& wanted : access::Records::identities(link.cluster)) {
    if (!kube::find_object(objects, wanted).is_null()) continue;
    return {"ConfigMaps", Grade::failed, kube::name_of(wanted) + " is missing", repair};
  }
  Strings entries;
  for (const auto& [key, value] :
       access::Records::among(objects, link.cluster).resources.value_or(access::Records::Data())) {
    entries.push_back(fmt::format("{}: {}", key, value));
  }
  return {.subject = "ConfigMaps", .detail = join(entries)};
}

}  // namespace

std::vector<plan::Step> health_reads(const access::Link& link) {
  // Someone who only runs workloads may read little more than the first.
  return {access::Records::read(link.context, link.cluster),
          kube::if_permitted(queueing::get_cluster_queues(link.context)),
          kube::if_permitted(queueing::get_local_queues(link.context, usual_queue.space)),
          kube::if_permitted(access::get_controllers_by_label(link.context)),
          kube::if_permitted(kube::get_objects(
              link.context, "its controllers",
              {access::jobset_controller.identity(), access::kueue_controller.identity()}))};
}

std::vector<Finding> judge_health(const access::Link& link,
                                  std::span<const plan::Outcome> replies) {
  std::vector<Json> objects = kube::objects_of(replies[0]);
  append(objects, kube::items_of(replies[3]));
  append(objects, kube::objects_of(replies[4]));
  const std::string repair = repair_command(link, access::Records::among(objects, link.cluster),
                                            queueing::cluster_queues_in(replies[1]));
  const auto unless_denied = [](Finding finding, std::span<const plan::Outcome> grounds) {
    const bool is_denied = std::ranges::any_of(grounds, [](const plan::Outcome& reply) {
      return !reply.answered() && reply.failure.kind == plan::ErrorKind::denied;
    });
    if (!is_denied || finding.grade != Grade::failed) return finding;
    return Finding{finding.subject, Grade::warning, "was not checked, because you may not read it"};
  };
  return {
      unless_denied(judge_controller("JobSet", access::jobset_controller, link, objects, repair),
                    replies.subspan(3)),
      unless_denied(judge_controller("Kueue", access::kueue_controller, link, objects, repair),
                    replies.subspan(3)),
      unless_denied(judge_queues(replies[1], replies[2], repair), replies.subspan(1, 2)),
      judge_records(link, objects, repair)};
}

Finding judge_nodes(const access::Link& link, std::span<const plan::Outcome> replies,
                    std::span<const Node> nodes) {
  const std::vector<access::Pool> pools =
      access::Records::among(kube::objects_of(replies[0]), link.cluster).pools();
  const std::vector<Slice> slices = slices_of(pools, nodes);
  const std::string remedy = "xpk cluster nodes --unhealthy " + link.flags();
  Strings broken;
  for (const Slice& slice : slices) {
    if (slice.is_broken()) broken.push_back(slice.name);
  }
  if (!broken.empty()) {
    return {"nodes", Grade::failed,
            fmt::format("{} of {} lack a healthy node: {}", broken.size(),
                        count_of(std::ssize(slices), "slice"), some_of(broken, 4)),
            remedy};
  }
  for (const access::Pool& pool : pools) {
    if (pool.stop)
      return {"nodes", Grade::warning, fmt::format("{} is stopped", pool.name),
              "xpk cluster start " + link.flags()};
    const std::int64_t absent = pool.comes_on_demand() ? 0 : absent_slices(pool, slices);
    if (absent == 0) continue;
    return {"nodes", Grade::warning,
            fmt::format("the queue counts on {} more than there are",
                        pool.device.amount(absent * pool.device.vms_per_slice)),
            "xpk cluster describe " + link.flags()};
  }
  if (const auto unhealthy = std::ranges::count(nodes, false, &Node::is_healthy); unhealthy > 0) {
    return {"nodes", Grade::warning,
            fmt::format("{} of {} are cordoned or not Ready, outside the slices", unhealthy,
                        nodes.size()),
            remedy};
  }
  return {.subject = "nodes", .detail = fmt::format("all {} are Ready", nodes.size())};
}

}  // namespace xpk::cluster
