#include <fmt/format.h>

#include "commands.hpp"
#include "workload_selection.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/queueing/usage.hpp"
#include "xpk/workload/listing.hpp"
#include "xpk/workload/spec.hpp"

namespace xpk::cli {
namespace {

struct Info {
  TargetOptions target;
  std::string space = kube::default_namespace;
  bool only_local = false;
  bool only_cluster = false;

  void bind(Flags& flags) {
    flags.section("Which queues");
    flags.add("--localqueue", only_local, "Only the LocalQueues of the namespace.");
    flags.add("--clusterqueue", only_cluster, "Only the ClusterQueues.");
    cli::bind(flags, target);
    bind_namespace(flags, space);
  }

  /// A LocalQueue's quotas are those of its ClusterQueue, so those are always read.
  std::vector<plan::Step> reads(const kube::Context& context) const {
    std::vector<plan::Step> steps = {queueing::get_cluster_queues(context)};
    if (!only_cluster) steps.push_back(queueing::get_local_queues(context, space));
    return steps;
  }

  ExitCode run(Session& session) {
    if (only_local && only_cluster) {
      session.problems().add("--localqueue and --clusterqueue contradict each other",
                             "Pass one of them, or neither to see both.");
    }
    if (space.empty()) space = kube::default_namespace;  // As upstream.
    if (only_cluster && space != kube::default_namespace) {
      session.problems().note("--namespace has no effect: ClusterQueues belong to none.");
    }
    workload::check_namespace(session.problems(), space);
    const access::Target cluster = session.begin(target);
    if (session.is_dry_run()) {
      session.show(plan::Plan(reads(access::Link::assumed(cluster).context)));
      return ExitCode::success;
    }
    std::vector<plan::Outcome> replies;
    const access::Link link = session.connect(cluster, [&](const access::Link& trial) {
      replies = session.executor().read(reads(trial.context));
    });
    if (!replies.front().answered()) throw workload::no_kueue(link.cluster);

    const process::Terminal& terminal = session.console().terminal();
    Json document;
    Strings blocks;
    const auto add = [&](const char* key, const char* title,
                         std::span<const queueing::Queue> queues) {
      document[key] = queueing::usage_json(queues);
      blocks.push_back(fmt::format(
          "{}\n{}", terminal.paint(process::Colour::bold, title, process::Stream::out),
          terminal.columns(process::Stream::out) ? queueing::usage_bars(queues, terminal)
                                                 : queueing::usage_table(queues)));
      for (const queueing::Queue& queue : queues) {
        if (queue.why_inactive.empty()) continue;
        session.console().note(
            fmt::format("{} admits nothing: {}", queue.name, queue.why_inactive));
      }
    };
    const std::vector<queueing::Queue> shared = queueing::cluster_queues_in(replies.front());
    if (!only_cluster) {
      add("local_queues", "Local Queues usage", queueing::local_queues_in(replies.back(), shared));
    }
    if (!only_local) add("cluster_queues", "Cluster Queues usage", shared);
    session.print(document, join(blocks, "\n"));
    return ExitCode::success;
  }
};

}  // namespace

Command info() {
  return {.name = "info",
          .summary = "Show a cluster's queues, and how much of their quota is in use.",
          .examples = "xpk info --cluster demo",
          .kind = Command::Kind::reads,
          .declare = declare<Info>};
}

}  // namespace xpk::cli
