#include "xpk/monitor/watch.hpp"

#include <deque>
#include <map>
#include <set>

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/kube/listing.hpp"
#include "xpk/kube/mirror.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::monitor {
namespace {

using namespace std::chrono_literals;

/// The part of a wait in which streams are open.
class Watcher {
 public:
  Watcher(plan::Executor& executor, const Subject& subject, Status& status, const Watch& how)
      : streams_(executor.streams()), subject_(subject), status_(status), how_(how) {
    const kube::Context& context = subject.link.context;
    jobsets_ = &mirrors_.emplace_back(context, jobset_collection(subject));
    if (!status.kueue_version.empty()) {
      records_ = &mirrors_.emplace_back(
          context, record_collection(subject, status.kueue_version, status.jobset.uid()));
    }
    if (how.logs != nullptr) {
      pod_mirror_ = &mirrors_.emplace_back(context, pod_collection(subject, how.logs->choice()));
    }
  }

  Ending::Kind run() {
    const process::Time deadline = streams_.now() + how_.timeout;
    while (!has_ended(status_.summary().state)) {
      if (is_deleted_ || status_.jobset.summary.is_being_deleted) return Ending::Kind::deleted;
      tell_state();
      for (bool has_changed = false; !has_changed;) {
        if (streams_.now() >= deadline) return Ending::Kind::timed_out;
        if (how_.logs != nullptr && !how_.logs->is_wanted()) return Ending::Kind::unwanted;
        give_up_if_stuck();
        has_changed = step(std::min(deadline, streams_.now() + 250ms));
      }
    }
    return Ending::Kind::reached;
  }

  /// The pods may be deleted the moment that the workload ends, so what is on its way counts.
  void drain() {
    const process::Time limit = streams_.now() + 1min;
    while (how_.logs != nullptr && how_.logs->has_streams() && streams_.now() < limit) {
      const auto event = streams_.next(streams_.now() + 1s);
      if (!event) return;
      how_.logs->take(*event, streams_.now());
    }
  }

 private:
  /// Whether a mirror had news.
  bool step(process::Time until) {
    for (kube::Mirror<>& mirror : mirrors_) mirror.keep_up(streams_);
    if (pod_mirror_ != nullptr && pod_mirror_->objects()) how_.logs->follow(streams_, pods_);
    const auto event = streams_.next(until);
    if (!event) return false;
    if (lookups_.contains(event->id)) return take_preemptor(*event);
    for (kube::Mirror<>& mirror : mirrors_) {
      if (!mirror.take(*event, streams_.now())) continue;
      tell_connection();
      if (mirror.objects()) copy_from(mirror);
      return true;
    }
    how_.logs->take(*event, streams_.now());
    if (event->failure && !is_cut_off_ && !how_.logs->trouble().empty()) {
      tell_once("Still trying to read the log of " + one_line(how_.logs->trouble()));
    }
    return false;
  }

  void copy_from(const kube::Mirror<>& mirror) {
    const kube::Mirror<>::Objects& objects = *mirror.objects();
    if (&mirror == jobsets_) {
      const auto found = objects.find(status_.jobset.uid());
      is_deleted_ = found == objects.end();
      const Json& latest = is_deleted_ ? mirror.last_removed() : found->second;
      if (kube::uid_of(latest) == status_.jobset.uid())
        status_.jobset = kube::JobSet::parse(latest);
    } else if (&mirror == records_) {
      const std::string preemptor = status_.summary().preemptor_uid;
      if (!objects.empty()) status_.record = objects.begin()->second;
      if (status_.summary().preemptor_uid != preemptor) ask_for_preemptor();
    } else {
      pods_.clear();
      for (const auto& [uid, object] : objects) {
        if (Pod pod = Pod::parse(object); status_.jobset.owns(pod)) pods_.push_back(std::move(pod));
      }
    }
  }

  void ask_for_preemptor() {
    status_.preemptor.clear();
    const std::string uid = status_.summary().preemptor_uid;
    if (!is_dns_label(uid)) return;
    const plan::Step read = kube::get_page(subject_.link.context,
                                           record_collection(subject_, status_.kueue_version, uid));
    lookups_[streams_.start(*read.first_run())];
  }

  /// Whether that was the end of the reply. Without one, the preemptor stays unnamed.
  bool take_preemptor(const plan::Streams::Event& event) {
    const std::string reply = lookups_[event.id] += event.lines;
    if (!event.has_ended) return false;
    lookups_.erase(event.id);
    status_.preemptor = kube::Workload::parse(
                            at(Json::parse(reply, nullptr, /*allow_exceptions=*/false), "/items/0"))
                            .name;
    return true;
  }

  void tell_state() {
    if (!lookups_.empty()) return;
    const kube::Workload workload = status_.summary();
    std::string news = fmt::format("{} {} is {}", subject_.is_job ? "Job" : "Workload",
                                   subject_.name, name_of(workload.state));
    if (workload.state == kube::WorkloadState::suspended && !subject_.is_job) {
      news += fmt::format(". The wait goes on; `xpk workload resume {}` queues it again.",
                          subject_.name);
    } else if (workload.state == kube::WorkloadState::running || workload.message.empty()) {
      news += ".";
    } else {
      news += ": " + one_line(workload.message);
    }
    if (news != std::exchange(last_news_, news)) how_.say(news);

    if (status_.jobset.restarts > 0)
      tell_once(fmt::format("It has restarted {}.", count_of(status_.jobset.restarts, "time")));
    for (const Pod& pod : pods_) {
      const std::optional<Obstacle> obstacle = obstacle_of(pod);
      if (!obstacle || !told_.insert(obstacle->reason).second) continue;
      how_.say(fmt::format("Pod {} waits: {}: {}", pod.name, obstacle->reason,
                           one_line(obstacle->message)));
    }
  }

  void give_up_if_stuck() {
    if (!how_.patience) return;
    for (const Pod& pod : pods_) {
      const std::optional<Obstacle> obstacle = obstacle_of(pod);
      if (!obstacle || obstacle->kind == Obstacle::Kind::scheduling) continue;
      const process::Time since = stuck_since_.try_emplace(pod.uid, streams_.now()).first->second;
      if (streams_.now() < since + *how_.patience) continue;
      throw Error(Fault::failure,
                  fmt::format("pod {} cannot start: {}", pod.name, one_line(obstacle->message)));
    }
  }

  void tell_connection() {
    const auto troubled = std::ranges::find_if(
        mirrors_, [](const kube::Mirror<>& mirror) { return !mirror.trouble().empty(); });
    const bool is_cut_off = troubled != mirrors_.end();
    if (is_cut_off == std::exchange(is_cut_off_, is_cut_off)) return;
    how_.say(is_cut_off ? "Lost the cluster, and trying again: " + one_line(troubled->trouble())
                        : "The cluster answers again.");
  }

  void tell_once(const std::string& news) {
    if (told_.insert(news).second) how_.say(news);
  }

  plan::Streams streams_;
  const Subject& subject_;
  Status& status_;
  const Watch& how_;

  std::deque<kube::Mirror<>> mirrors_;
  const kube::Mirror<>* jobsets_ = nullptr;
  const kube::Mirror<>* records_ = nullptr;
  const kube::Mirror<>* pod_mirror_ = nullptr;
  std::map<process::ChildId, std::string> lookups_;  ///< Of a preemptor, with the reply so far.
  std::vector<Pod> pods_;
  std::map<std::string, process::Time> stuck_since_;
  bool is_deleted_ = false;

  bool is_cut_off_ = false;
  std::string last_news_;
  std::set<std::string> told_;
};

Ending::Kind wait_with_streams(plan::Executor& executor, const Subject& subject, Status& status,
                               const Watch& how) {
  Watcher watcher(executor, subject, status, how);
  const Ending::Kind kind = watcher.run();
  if (kind == Ending::Kind::reached || kind == Ending::Kind::deleted) watcher.drain();
  return kind;
}

}  // namespace

Ending watch(plan::Executor& executor, const Subject& subject, Status status, const Watch& how) {
  if (status.jobset.is_rehearsal())
    return {.kind = Ending::Kind::reached, .status = std::move(status)};
  if (how.logs != nullptr && !subject.link.abilities.pod_server.empty()) {
    std::vector<Pod> earlier =
        read_pods_with_logs(executor, subject, status.jobset, how.logs->choice());
    std::erase_if(earlier, [](const Pod& pod) { return !pod.is_gone; });
    how.logs->read(executor, earlier);
  }
  const Ending::Kind kind = wait_with_streams(executor, subject, status, how);
  if (kind == Ending::Kind::reached && how.logs != nullptr) {
    try {  // A short workload can end before its pods have been seen.
      how.logs->read(executor,
                     read_pods_with_logs(executor, subject, status.jobset, how.logs->choice()));
    } catch (const plan::StepError& error) {
      how.say(fmt::format("The log may lack its end: xpk {}.", error.what()));
    }
  }
  return {.kind = kind, .status = std::move(status)};
}

plan::Plan outline_watch(const Subject& subject) {
  const kube::Mirror<> mirror(subject.link.context, jobset_collection(subject));
  return plan::Plan({mirror.watch_from("<VERSION>")});
}

}  // namespace xpk::monitor
