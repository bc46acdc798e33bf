#include "xpk/board/feed.hpp"

#include <fmt/format.h>

#include "xpk/access/controllers.hpp"
#include "xpk/access/records.hpp"
#include "xpk/kube/replies.hpp"
#include "xpk/workload/listing.hpp"

namespace xpk::board {
namespace {

kube::Collection queue_collection(const std::string& version) {
  return {.what = "the ClusterQueues",
          .path = fmt::format("/apis/{}/{}/clusterqueues", kube::kueue_group, version)};
}

/// Leaves out the services of GKE, which has several pods on every node.
kube::Collection tenant_collection(const std::string& space) {
  kube::Collection pods = cluster::Occupancy::pod_collection(space);
  pods.query += url_encode(",metadata.namespace!=kube-system,metadata.namespace!=gmp-system");
  return pods;
}

std::shared_ptr<const kube::Workload> if_waiting(const Json& object) {
  kube::Workload workload = kube::Workload::parse(object);
  return waits(workload) ? std::make_shared<const kube::Workload>(std::move(workload)) : nullptr;
}

template <typename Item>
std::vector<Item> items_in(const kube::Mirror<Item>& mirror) {
  std::vector<Item> items;
  items.reserve(mirror.objects()->size());
  for (const auto& [uid, item] : *mirror.objects()) items.push_back(item);
  return items;
}

}  // namespace

std::vector<plan::Step> Sources::reads(const access::Link& link) {
  return {access::Records::read(link.context, link.cluster), access::get_kueue_api(link.context),
          kube::if_permitted(
              kube::get_path(link.context, "a pod of any namespace", "/api/v1/pods?limit=1"))};
}

Sources Sources::observe(plan::Executor& executor, const access::Link& link,
                         const std::string& space) {
  const std::vector<plan::Outcome> replies = executor.read(reads(link));
  const std::string api = access::KueueApi::parse(replies[1]).version;
  if (api.empty()) throw workload::no_kueue(link.cluster);
  return {.link = link,
          .pools = access::Records::among(kube::objects_of(replies[0]), link.cluster).pools(),
          .kueue_version = std::string(split(api, '/').back()),
          .only_space = replies[2].answered() ? "" : space};
}

Feed::Feed(Sources sources)
    : sources_(std::move(sources)),
      nodes_(sources_.link.context, cluster::Occupancy::collections().front(), kube::Node::parse),
      pods_(sources_.link.context, tenant_collection(sources_.only_space), cluster::Pod::parse),
      queues_(sources_.link.context, queue_collection(sources_.kueue_version)),
      workloads_(sources_.link.context,
                 kube::workload_collection(sources_.kueue_version, sources_.only_space),
                 if_waiting) {}

plan::Plan Feed::outline() const {
  return plan::Plan(
      {workloads_.first_page(), nodes_.first_page(), pods_.first_page(), queues_.first_page()});
}

bool Feed::step(plan::Streams& streams, process::Time until) {
  const std::array<kube::Follower*, 4> followers = {&workloads_, &nodes_, &pods_, &queues_};
  // The watches start only then, so that nothing slows the first screen down.
  const bool has_all = is_complete();
  for (kube::Follower* const follower : followers) {
    if (has_all || !follower->has_listed()) follower->keep_up(streams);
  }
  if (has_all && !records_read_) renew_pools(streams);
  const std::optional<plan::Streams::Event> event = streams.next(until);
  if (event && event->id == records_read_) return take_pools(*event);
  return event && std::ranges::any_of(followers, [&](kube::Follower* follower) {
           return follower->take(*event, streams.now());
         });
}

void Feed::renew_pools(plan::Streams& streams) {
  std::int64_t sum = 0;
  for (const auto& [uid, queue] : *queues_.objects())
    sum += number_at(queue, "/metadata/generation");
  if (std::exchange(generation_, sum).value_or(sum) == sum) return;
  records_read_ = streams.start(
      *access::Records::read(sources_.link.context, sources_.link.cluster).first_run());
}

bool Feed::take_pools(const plan::Streams::Event& event) {
  records_ += event.lines;
  if (!event.has_ended) return false;
  records_read_.reset();
  const plan::Outcome reply{.status = plan::Outcome::Status::done,
                            .out = std::exchange(records_, {})};
  if (!event.failure)
    sources_.pools = access::Records::among(kube::objects_of(reply), sources_.link.cluster).pools();
  return true;
}

bool Feed::is_complete() const {
  return nodes_.has_listed() && pods_.has_listed() && queues_.has_listed() &&
         workloads_.has_listed();
}

std::string Feed::trouble() const {
  return std::max({nodes_.trouble(), pods_.trouble(), queues_.trouble(), workloads_.trouble()});
}

Board Feed::board() const {
  Snapshot snapshot{.pools = sources_.pools,
                    .nodes = items_in(nodes_),
                    .pods = items_in(pods_),
                    .cluster_queues = items_in(queues_),
                    .only_space = sources_.only_space};
  for (const auto& [uid, workload] : *workloads_.objects()) {
    if (workload) snapshot.waiting.push_back(*workload);
  }
  Board board = Board::of(sources_.link.cluster, std::move(snapshot));
  board.trouble = trouble();
  return board;
}

}  // namespace xpk::board
