#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "xpk/monitor/status.hpp"

namespace xpk::monitor {

using kube::Container;
using kube::Pod;

/// Which pods and containers the user means, as typed.
struct PodOptions {
  std::optional<std::string> slice{};
  std::optional<std::string> worker{};
  std::string container{};
  bool all = false;
};

/// What is empty or unset does not narrow the choice.
struct PodChoice {
  std::string job{};
  std::optional<int> slice{};
  std::optional<int> worker{};
  std::string container{};
  bool is_one_pod = false;
  bool names_an_index = false;
  std::int64_t count = 0;  ///< How many such pods the JobSet has while it runs.

  static PodChoice first_worker() { return {.slice = 0, .worker = 0, .is_one_pod = true}; }
  std::string container_or_placeholder() const {
    return container.empty() ? "<CONTAINER>" : container;
  }
  /// Without --all, an index that is not given is 0.
  static PodChoice check(Problems& problems, const PodOptions& options);
  /// Fills in what the JobSet decides. Throws Error if it has no such pod or container.
  PodChoice within(const kube::JobSet& jobset) const;
};

kube::Collection pod_collection(const Subject& subject, const PodChoice& choice);
/// For a dry run: the reads that find those pods, and what is then done with one.
plan::Plan outline_pods(const Subject& subject, const PodChoice& choice, plan::Step then);
/// In the order of slices and workers, then of age.
std::vector<Pod> read_pods(plan::Executor& executor, const Subject& subject,
                           const kube::JobSet& jobset, const PodChoice& choice);

/// The same, and the pods that are gone and whose logs a local cluster keeps. Without a `jobset`,
/// those of the last workload or job that had the name.
std::vector<Pod> read_pods_with_logs(plan::Executor& executor, const Subject& subject,
                                     const kube::JobSet& jobset, const PodChoice& choice);

/// kubectl's `logs` or `exec`. A cluster's own server for those takes the same arguments.
plan::Run reach_pod(const access::Link& link, const Strings& arguments);

/// What keeps a pod from starting.
struct Obstacle {
  enum class Kind : std::uint8_t { image, container, scheduling };

  Kind kind;
  std::string reason;
  std::string message;
};

std::optional<Obstacle> obstacle_of(const Pod& pod);

}  // namespace xpk::monitor
