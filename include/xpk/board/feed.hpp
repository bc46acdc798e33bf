#pragma once

#include "xpk/access/connector.hpp"
#include "xpk/board/board.hpp"
#include "xpk/kube/mirror.hpp"
#include "xpk/plan/executor.hpp"

namespace xpk::board {

/// What has to be known before the watches can start.
struct Sources {
  access::Link link{};
  std::vector<access::Pool> pools{};
  std::string kueue_version = std::string(kube::kueue_versions.front());
  std::string only_space{};  ///< Set for a user who may not read the other namespaces.

  static std::vector<plan::Step> reads(const access::Link& link);
  /// `space` is the user's own. Throws Error if the cluster has no Kueue.
  static Sources observe(plan::Executor& executor, const access::Link& link,
                         const std::string& space);
};

/// Keeps a board up to date, by following the watches of nodes, pods, queues and workloads.
class Feed {
 public:
  explicit Feed(Sources sources);

  /// The first read of each, for a dry run.
  plan::Plan outline() const;

  /// Takes in what comes until then, or the first news. Returns whether there was any. Throws Error
  /// if trying again cannot help.
  bool step(plan::Streams& streams, process::Time until);

  /// Whether each has been read once.
  bool is_complete() const;
  std::string trouble() const;
  Board board() const;

 private:
  /// Members may not watch the records. They change only with the quotas, and are read again then.
  void renew_pools(plan::Streams& streams);
  bool take_pools(const plan::Streams::Event& event);

  Sources sources_;
  std::optional<std::int64_t> generation_;  ///< Of all the queues, when the records were last read.
  std::optional<process::ChildId> records_read_;
  std::string records_;  ///< What has come of that read.
  kube::Mirror<kube::Node> nodes_;
  kube::Mirror<cluster::Pod> pods_;
  kube::Mirror<> queues_;
  kube::Mirror<std::shared_ptr<const kube::Workload>>
      workloads_;  ///< Null for one that does not wait.
};

}  // namespace xpk::board
