#pragma once

#include <set>

#include "xpk/agent/api/cache.hpp"
#include "xpk/agent/container/supervisor.hpp"
#include "xpk/agent/node/lifecycle.hpp"
#include "xpk/agent/node/setup.hpp"

namespace xpk::agent {

/// What all the pods of the agent share.
struct Node {
  Host host;
  Client client;
  Descriptor processes_lock;

  /// Writes the status to the pod's folder of logs and to the API server. Gives the pod as it is
  /// then, or null if it is gone. Throws Error if the server does not take it.
  Json report(const Json& pod, const Json& status);
};

/// One pod that the agent has taken on, until its end has been reported.
class PodRun {
 public:
  PodRun(Node& node, const Json& pod);
  PodRun(const PodRun&) = delete;
  PodRun& operator=(const PodRun&) = delete;
  ~PodRun();

  /// Stops the pod if it or its node has been deleted.
  void follow(const Objects& pods, const Objects& nodes);
  /// Does nothing if the process is not one of its supervisors.
  void take_exit(pid_t pid, int code);
  /// Starts and stops containers.
  void advance(Alarm& alarm);
  /// Reports its status if that has changed. Throws Error if that fails.
  void report(Cache& pods);

  bool has_ended() const { return lifecycle_.has_ended(); }
  void add_supervisors(std::set<pid_t>& to) const;

 private:
  void start(const std::string& container);

  Node& node_;
  Json pod_;
  Lifecycle lifecycle_;
  std::string address_;   ///< Empty until it has been set up.
  std::string node_uid_;  ///< Empty until the node has been seen.
  std::map<std::string, Supervisor> supervisors_;
  Json reported_;
};

}  // namespace xpk::agent
