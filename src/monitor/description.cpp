// A Description, as the user sees it.

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/base/table.hpp"
#include "xpk/monitor/describe.hpp"
#include "xpk/monitor/scale_up.hpp"

namespace xpk::monitor {
namespace {

using Rows = std::vector<Strings>;

/// The label stands beside the first value. Empty values are left out.
void add_rows(Rows& rows, std::string label, const Strings& values) {
  for (const std::string& value : values) {
    if (!value.empty()) rows.push_back({std::exchange(label, ""), value});
  }
}

std::string text_of(const Amounts& amounts) {
  constexpr double gibibyte = 1024.0 * 1024.0 * 1024.0;
  Strings parts;
  for (const auto& [resource, amount] : amounts) {
    const bool is_bytes = resource == "memory" || resource == "ephemeral-storage";
    parts.push_back(is_bytes ? fmt::format("{:.4g}Gi {}", amount / gibibyte, resource)
                             : fmt::format("{:.9g} {}", amount, resource));
  }
  return join(parts);
}

/// "3 running, 1 pending".
std::string text_of(const std::map<std::string, std::int64_t>& counts) {
  Strings parts;
  for (const auto& [word, count] : counts) parts.push_back(fmt::format("{} {}", count, word));
  return join(parts);
}

void add_queueing(Rows& rows, const Queueing& queueing, const std::string& space) {
  std::string place = queueing.queue;
  if (queueing.position > 0) {
    place = fmt::format("{} of {} in {}", queueing.position, queueing.waiting,
                        queueing.is_position_estimated || queueing.cluster_queue.empty()
                            ? queueing.queue
                            : queueing.cluster_queue);
    if (queueing.is_position_estimated) place += ", by priority and age";
  }
  add_rows(rows, "Queue:", {place, queueing.why_inactive});
  add_rows(rows, "Needs:", {text_of(queueing.needs)});
  add_rows(rows, "Quota:", {text_of(queueing.most)});
  if (queueing.cause.fit != Fit::unknown) {
    add_rows(rows, "Can fit:", {queueing.cause.fit == Fit::yes ? "yes" : "never"});
  }
  constexpr std::size_t most_listed = 10;
  Strings holders;
  for (const Rival& holder : queueing.holders) {
    if (holders.size() == most_listed) {
      holders.push_back(fmt::format("and {} more", queueing.holders.size() - most_listed));
      break;
    }
    const kube::Workload& other = holder.workload;
    holders.push_back(fmt::format("{}{}: {}{}", other.space == space ? "" : other.space + "/",
                                  other.name, text_of(holder.holds),
                                  other.priority.empty() ? "" : ", priority " + other.priority));
  }
  if (queueing.unread_rivals > 0) {
    holders.push_back(fmt::format("Not looked up among {} workloads. --holders does that.",
                                  queueing.unread_rivals));
  }
  add_rows(rows, "Held by:", holders);
}

Strings lines_of(const PodFailure& failure, const Description& description) {
  const Pod& pod = failure.pod;
  std::string summary =
      fmt::format("pod {}{}", pod.name, pod.node.empty() ? "" : " on " + pod.node);
  if (const auto& container = failure.container) {
    summary += fmt::format(": {} exited with code {}", container->name, *container->exit_code);
    if (!container->reason.empty() && container->reason != "Error") {
      summary += " (" + container->reason + ")";
    }
  }
  return {summary, pod.disruption, description.log_command};
}

void add_provenance(Rows& rows, const workload::Provenance& provenance) {
  add_rows(rows, "Image:", {provenance.image});
  add_rows(
      rows, "Commit:",
      {provenance.commit.hash + (provenance.commit.is_dirty ? ", with uncommitted changes" : "")});
  const std::vector<std::string_view> spec = lines(provenance.spec);
  add_rows(rows, "Spec:", Strings(spec.begin(), spec.end()));
  add_rows(rows, "Not recorded:", {join(provenance.withheld)});
}

Json json_of(const Queueing& queueing) {
  Json holders = Json::array();
  for (const Rival& holder : queueing.holders) {
    holders.push_back({{"name", holder.workload.name},
                       {"namespace", holder.workload.space},
                       {"priority", holder.workload.priority},
                       {"holds", holder.holds}});
  }
  const Fit fit = queueing.cause.fit;
  return {{"name", queueing.queue},
          {"cluster_queue", queueing.cluster_queue},
          {"why_inactive", queueing.why_inactive},
          {"position", queueing.position > 0 ? Json(queueing.position) : Json()},
          {"position_is_estimated", queueing.is_position_estimated},
          {"waiting", queueing.waiting},
          {"can_fit", fit == Fit::unknown ? Json() : Json(fit == Fit::yes)},
          {"needs", queueing.needs},
          {"quota", queueing.most},
          {"holders", queueing.unread_rivals > 0 ? Json() : std::move(holders)}};
}

Json json_of(const PodFailure& failure) {
  const Container container = failure.container.value_or(Container());
  return {{"pod", failure.pod.name},
          {"slice", failure.pod.slice},
          {"worker", failure.pod.worker},
          {"node", failure.pod.node},
          {"container", container.name},
          {"exit_code", container.exit_code ? Json(*container.exit_code) : Json()},
          {"reason", container.reason},
          {"disruption", failure.pod.disruption}};
}

std::map<std::string, std::int64_t> phases_of(const Description& description) {
  std::map<std::string, std::int64_t> phases;
  for (const auto& [phase, count] : description.pods_by_phase) phases[lower(phase)] = count;
  return phases;
}

}  // namespace

std::string as_text(const Description& description, Width width) {
  const kube::Workload& workload = description.workload;
  Rows rows;
  add_rows(rows, "Workload:", {fmt::format("{}, in namespace {}", workload.name, workload.space)});
  add_rows(rows, "Team:", {workload.team});
  if (const std::optional<kube::Member>& member = workload.member) {
    add_rows(rows, "Sweep:",
             {fmt::format("{}, of {}: {}", member->sweep, count_of(member->size, "member"),
                          join(member->values, " "))});
  }
  add_rows(rows, "Submitted:",
           {workload.created + (workload.submitter.empty() ? "" : " by " + workload.submitter)});
  add_rows(rows, "Priority:", {workload.priority});
  add_rows(rows, "State:",
           {fmt::format("{}{}", kube::name_of(workload.state),
                        workload.since.empty() ? "" : " since " + workload.since)});
  add_rows(rows, "Why:", {std::string(description.cause.meaning)});
  add_rows(rows, "Message:", {workload.message});
  if (description.queueing) add_queueing(rows, *description.queueing, workload.space);
  if (!description.pods_by_phase.empty()) {
    add_rows(rows, "Pods:",
             {fmt::format("{}, of {}", text_of(phases_of(description)), description.pods_wanted)});
  }
  add_rows(rows, "Waits for:", {some_of(description.victims)});
  for (const Blockage& blockage : description.blockages) {
    // Then it is not stuck.
    if (!description.victims.empty() || description.cause.code == awaiting_nodes.code) break;
    add_rows(rows, "Stuck:",
             {fmt::format("{}, such as {}: {}", count_of(blockage.pods, "pod"), blockage.first_pod,
                          blockage.obstacle.reason),
              blockage.obstacle.message});
  }
  if (description.first_failure) {
    add_rows(rows, "First failure:", lines_of(*description.first_failure, description));
  }
  for (const Warning& warning : description.warnings) {
    add_rows(rows, "Warning:",
             {fmt::format("{} {} {}: {}", warning.time, warning.kind, warning.name, warning.reason),
              warning.message});
  }
  add_rows(rows,
           "Restarts:", {fmt::format("{} of {}", description.restarts, description.max_restarts)});
  add_rows(rows, "Evictions:", {text_of(description.evictions), description.last_eviction});
  add_rows(rows, "Used:", description.spending.lines());
  if (const std::optional<TimeLimit>& limit = description.time_limit) {
    add_rows(
        rows, "Time limit:",
        {duration_text(limit->all) +
         (has_ended(workload.state) ? ""
                                    : fmt::format(", with {} left", duration_text(limit->left)))});
  }
  add_provenance(rows, description.provenance);
  add_rows(rows, "What to do:", {description.advice});
  return format_table(rows, width);
}

Json as_json(const Description& description) {
  const kube::Workload& workload = description.workload;
  Json stuck = Json::array();
  for (const Blockage& blockage : description.blockages) {
    stuck.push_back({{"reason", blockage.obstacle.reason},
                     {"message", blockage.obstacle.message},
                     {"first_pod", blockage.first_pod},
                     {"pods", blockage.pods}});
  }
  Json warnings = Json::array();
  for (const Warning& warning : description.warnings) {
    warnings.push_back({{"time", warning.time},
                        {"kind", warning.kind},
                        {"name", warning.name},
                        {"reason", warning.reason},
                        {"message", warning.message}});
  }
  Json evictions = Json::array();
  for (const auto& [reason, count] : description.evictions) {
    evictions.push_back({{"reason", reason}, {"count", count}});
  }
  Json pods = phases_of(description);
  pods["wanted"] = description.pods_wanted;
  Json result = {
      {"name", workload.name},
      {"namespace", workload.space},
      {"team", workload.team.empty() ? Json() : Json(workload.team)},
      {"owner", workload.submitter.empty() ? Json() : Json(workload.submitter)},
      {"created", workload.created},
      {"priority", workload.priority},
      {"state", kube::name_of(workload.state)},
      {"since", workload.since},
      {"message", workload.message},
      {"cause", description.cause.code},
      {"explanation", description.cause.meaning},
      {"advice", description.advice},
      {"queue", description.queueing ? json_of(*description.queueing) : Json()},
      {"pods", std::move(pods)},
      {"stuck", std::move(stuck)},
      {"first_failure", description.first_failure ? json_of(*description.first_failure) : Json()},
      {"warnings", std::move(warnings)},
      {"restarts", description.restarts},
      {"max_restarts", description.max_restarts},
      {"evictions", std::move(evictions)},
      {"last_eviction", description.last_eviction},
      {"preempted_by", description.preemptor.empty() ? Json() : Json(description.preemptor)},
      {"preempting", description.victims},
  };
  result.update(description.spending.json());
  result.update(description.provenance.report());
  const std::optional<TimeLimit>& limit = description.time_limit;
  result.update({{"time_limit_seconds", limit ? Json(limit->all.count()) : Json()},
                 {"time_left_seconds", limit ? Json(limit->left.count()) : Json()},
                 {"sweep", workload.member ? Json(workload.member->sweep) : Json()},
                 {"values", workload.member ? workload.member->variables() : Json()}});
  return result;
}

}  // namespace xpk::monitor
