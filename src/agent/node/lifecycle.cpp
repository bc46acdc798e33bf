#include "xpk/agent/node/lifecycle.hpp"

#include <algorithm>
#include <csignal>

namespace xpk::agent {
namespace {

Json pod_condition(const char* type, bool holds, WallTime since) {
  return {{"type", type},
          {"status", holds ? "True" : "False"},
          {"lastTransitionTime", format_time(since)}};
}

void add_readiness(Json& status, bool is_ready, WallTime since) {
  for (const char* type : {"ContainersReady", "Ready"})
    status["conditions"].push_back(pod_condition(type, is_ready, since));
}

/// The part of a status that says the pod is not to blame. A batch job is requeued for that.
Json disruption(const char* message, WallTime now) {
  Json condition = pod_condition("DisruptionTarget", true, now);
  condition.update({{"reason", "TerminationByKubelet"}, {"message", message}});
  return {{"reason", "Terminated"}, {"message", message}, {"conditions", Json::array({condition})}};
}

}  // namespace

bool Lifecycle::Container::lets_others_start() const {
  if (role == Role::init) return has_succeeded();
  return role == Role::main || state == State::running || !end.is_null();
}

Lifecycle::Lifecycle(const Json& pod, WallTime now)
    : restart_policy_(text_at(pod, "/spec/restartPolicy")),
      grace_(number_at(pod, "/spec/terminationGracePeriodSeconds")),
      began_(now),
      changed_(now) {
  using enum Container::Role;
  const auto add = [&](const Json& spec, Container::Role role) {
    containers_.push_back(
        {.name = text_at(spec, "/name"), .image = text_at(spec, "/image"), .role = role});
  };
  for (const Json& spec : at(pod, "/spec/initContainers"))
    add(spec, text_at(spec, "/restartPolicy") == "Always" ? sidecar : init);
  for (const Json& spec : at(pod, "/spec/containers")) add(spec, main);
  if (const std::int64_t limit = number_at(pod, "/spec/activeDeadlineSeconds"); limit > 0)
    time_limit_ = now + std::chrono::seconds(limit);
}

Lifecycle::Container& Lifecycle::find(const std::string& name) {
  return *std::ranges::find(containers_, name, &Container::name);
}

std::vector<Lifecycle::Order> Lifecycle::advance(WallTime now, Alarm& alarm) {
  if (!deadline_) {
    if (!is_over() && time_limit_ && alarm.has_come(*time_limit_, now)) {
      verdict_ = {{"reason", "DeadlineExceeded"},
                  {"message", "Pod was active on the node longer than the specified deadline"}};
    }
    if (!verdict_.is_null() || is_over()) stop(now + grace_);
  }
  std::vector<Order> orders;
  deadline_ ? stop_what_runs(now, alarm, orders) : start_what_is_due(now, alarm, orders);
  return orders;
}

void Lifecycle::start_what_is_due(WallTime now, Alarm& alarm, std::vector<Order>& orders) {
  for (Container& container : containers_) {
    if (container.state == Container::State::waiting && alarm.has_come(container.due, now)) {
      container.state = Container::State::running;
      container.started = changed_ = now;
      container.obstacle.clear();
      if (!container.end.is_null()) ++container.restarts;
      orders.push_back({Order::Kind::start, container.name});
    }
    if (!container.lets_others_start()) return;
  }
}

void Lifecycle::stop_what_runs(WallTime now, Alarm& alarm, std::vector<Order>& orders) {
  const auto runs = [](const Container& one) { return one.state == Container::State::running; };
  if (std::ranges::none_of(containers_, runs)) return;
  const bool is_late = alarm.has_come(*deadline_, now);
  // Sidecars serve the others to the last.
  const bool only_sidecars_run = std::ranges::all_of(containers_, [&](const Container& one) {
    return !runs(one) || one.role == Container::Role::sidecar;
  });
  const Order::Kind signal = is_late ? Order::Kind::kill : Order::Kind::terminate;
  for (Container& container : containers_) {
    const bool is_spared = container.role == Container::Role::sidecar && !only_sidecars_run;
    if (!runs(container) || container.last_signal == signal || (is_spared && !is_late)) continue;
    container.last_signal = signal;
    orders.push_back({signal, container.name});
  }
}

void Lifecycle::hold_back(const std::string& container, const std::string& cause, WallTime now) {
  Container& held = find(container);
  held.state = Container::State::waiting;
  held.obstacle = cause;
  held.due = now + std::min(back_off(held.tries++), std::chrono::seconds(10));
}

void Lifecycle::exited(const std::string& container, int code, WallTime now) {
  Container& ended = find(container);
  changed_ = now;
  ended.end = {{"exitCode", code},
               {"reason", code == 0 ? "Completed" : "Error"},
               {"startedAt", format_time(ended.started)},
               {"finishedAt", format_time(now)}};
  const bool restarts = ended.role == Container::Role::sidecar ||
                        (code != 0 && restart_policy_ != "Never") ||
                        (ended.role == Container::Role::main && restart_policy_ == "Always");
  ended.state = restarts && !deadline_ ? Container::State::waiting : Container::State::ended;
  ended.due = now + back_off(ended.tries++);
}

void Lifecycle::stop(WallTime deadline) {
  deadline_ = std::min(deadline, deadline_.value_or(deadline));
  for (Container& container : containers_) {
    if (container.state == Container::State::waiting && !container.end.is_null())
      container.state = Container::State::ended;
  }
}

void Lifecycle::lose_node(WallTime now) {
  if (!deadline_ && !is_over()) verdict_ = disruption("The pod's node was deleted.", now);
}

bool Lifecycle::is_over() const {
  bool have_all_ended = true;
  for (const Container& container : containers_) {
    const bool has_ended = container.state == Container::State::ended;
    if (container.role == Container::Role::init && has_ended && !container.has_succeeded())
      return true;
    if (container.role == Container::Role::main) have_all_ended = have_all_ended && has_ended;
  }
  return have_all_ended;
}

bool Lifecycle::is_initialised() const {
  return std::ranges::all_of(containers_, &Container::lets_others_start);
}

bool Lifecycle::has_ended() const {
  return deadline_ &&
         std::ranges::count(containers_, Container::State::running, &Container::state) == 0;
}

Json Lifecycle::status_of(const Container& container) const {
  const bool runs = container.state == Container::State::running;
  Json status = {{"name", container.name}, {"image", container.image},
                 {"imageID", ""},          {"ready", runs},
                 {"started", runs},        {"restartCount", container.restarts}};
  if (container.state == Container::State::ended) {
    status["state"]["terminated"] = container.end;
    return status;
  }
  if (!container.end.is_null()) status["lastState"]["terminated"] = container.end;
  if (runs) {
    status["state"]["running"]["startedAt"] = format_time(container.started);
  } else if (!container.obstacle.empty()) {
    status["state"]["waiting"] = {{"reason", "CreateContainerConfigError"},
                                  {"message", container.obstacle}};
  } else if (!container.end.is_null()) {
    status["state"]["waiting"]["reason"] = "CrashLoopBackOff";
  } else {
    status["state"]["waiting"]["reason"] =
        is_initialised() ? "ContainerCreating" : "PodInitializing";
  }
  return status;
}

Json Lifecycle::status() const {
  Json status = verdict_;
  status["startTime"] = format_time(began_);
  bool have_all_started = true;
  bool do_all_run = true;
  bool have_all_succeeded = verdict_.is_null();
  for (const Container& container : containers_) {
    const bool is_main = container.role == Container::Role::main;
    status[is_main ? "containerStatuses" : "initContainerStatuses"].push_back(status_of(container));
    if (!is_main) continue;
    const bool runs = container.state == Container::State::running;
    have_all_started = have_all_started && (runs || !container.end.is_null());
    do_all_run = do_all_run && runs;
    have_all_succeeded = have_all_succeeded && container.has_succeeded();
  }
  if (has_ended()) {
    status["phase"] = have_all_succeeded ? "Succeeded" : "Failed";
  } else {
    status["phase"] = have_all_started ? "Running" : "Pending";
  }
  status["conditions"].push_back(pod_condition("Initialized", is_initialised(), began_));
  add_readiness(status, do_all_run, changed_);
  return status;
}

bool has_final_phase(const Json& pod) {
  const std::string phase = text_at(pod, "/status/phase");
  return phase == "Succeeded" || phase == "Failed";
}

Json status_of_lost_pod(const Json& pod, WallTime now) {
  Json status = disruption("The node agent stopped, and the pod's processes with it.", now);
  status["phase"] = "Failed";
  add_readiness(status, false, now);
  bool had_started = false;
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    for (Json container : at(pod, std::string("/status/") + list)) {
      had_started = had_started || !container["state"].contains("waiting") ||
                    !at(container, "/lastState/terminated").is_null();
      if (container["state"].contains("running")) {
        const Json end = {{"exitCode", 128 + SIGKILL},
                          {"reason", "Error"},
                          {"startedAt", at(container, "/state/running/startedAt")},
                          {"finishedAt", format_time(now)}};
        container.update({{"state", {{"terminated", end}}}, {"ready", false}, {"started", false}});
      }
      status[list].push_back(std::move(container));
    }
  }
  return had_started ? status : Json();
}

}  // namespace xpk::agent
