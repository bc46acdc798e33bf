#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "xpk/agent/alarm.hpp"
#include "xpk/base/json.hpp"

namespace xpk::agent {

/// The life of one pod, by the kubelet's rules: which container starts or is stopped when, and what
/// status follows. It does no I/O.
class Lifecycle {
 public:
  struct Order {
    enum class Kind : std::uint8_t { start, terminate, kill };

    Kind kind;
    std::string container;

    friend bool operator==(const Order&, const Order&) = default;
  };

  Lifecycle(const Json& pod, WallTime now);

  /// What to do now. A container counts as running from its order to start.
  std::vector<Order> advance(WallTime now, Alarm& alarm);

  /// The container could not be started, and is to be tried again.
  void hold_back(const std::string& container, const std::string& cause, WallTime now);
  void exited(const std::string& container, int code, WallTime now);
  /// Starts nothing more. What has not ended by `deadline` is killed.
  void stop(WallTime deadline);
  /// Stops it within its own grace period, and fails it whatever its containers exit with.
  void lose_node(WallTime now);

  bool has_ended() const;
  /// The pod's status, less its address.
  Json status() const;

 private:
  struct Container {
    enum class Role : std::uint8_t { init, sidecar, main };
    enum class State : std::uint8_t { waiting, running, ended };

    std::string name;
    std::string image;
    Role role;
    State state = State::waiting;
    WallTime started{};
    WallTime due{};  ///< While it waits, when it may start.
    int tries = 0;
    int restarts = 0;
    std::string obstacle{};
    Json end{};  ///< How it last ended. Null if it never has.
    std::optional<Order::Kind> last_signal{};

    bool has_succeeded() const { return state == State::ended && end["exitCode"] == 0; }
    /// Whether the containers after it may start.
    bool lets_others_start() const;
  };

  Container& find(const std::string& name);
  /// Whether its work is done or has failed, so that only sidecars may be left.
  bool is_over() const;
  bool is_initialised() const;
  void start_what_is_due(WallTime now, Alarm& alarm, std::vector<Order>& orders);
  void stop_what_runs(WallTime now, Alarm& alarm, std::vector<Order>& orders);
  Json status_of(const Container& container) const;

  std::vector<Container> containers_;  ///< In the order in which they start.
  std::string restart_policy_;
  std::chrono::seconds grace_;
  WallTime began_;
  WallTime changed_;  ///< When a container last started or ended.
  std::optional<WallTime> time_limit_;
  Json verdict_;  ///< If it is failed from outside, what its status says of that.
  std::optional<WallTime> deadline_;  ///< Set once it is stopping.
};

/// Whether the stored pod has succeeded or failed.
bool has_final_phase(const Json& pod);

/// The status for a pod whose processes ended with an earlier agent. Null if none had started.
Json status_of_lost_pod(const Json& pod, WallTime now);

}  // namespace xpk::agent
