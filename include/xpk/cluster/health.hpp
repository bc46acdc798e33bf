#pragma once

#include "xpk/access/connector.hpp"
#include "xpk/kube/views.hpp"

/// What `xpk doctor` finds in a cluster.
namespace xpk::cluster {

struct Finding {
  enum class Grade : std::uint8_t { ok, warning, failed };

  std::string subject;
  Grade grade = Grade::ok;
  std::string detail{};
  std::string remedy{};  ///< A command, or what to do.
};

/// They can run side by side, and none fails for something that is missing.
std::vector<plan::Step> health_reads(const access::Link& link);

/// One finding each for JobSet, Kueue, the queues and the ConfigMaps.
std::vector<Finding> judge_health(const access::Link& link, std::span<const plan::Outcome> replies);

/// The finding for the nodes. `replies` are those to `health_reads`.
Finding judge_nodes(const access::Link& link, std::span<const plan::Outcome> replies,
                    std::span<const kube::Node> nodes);

}  // namespace xpk::cluster
