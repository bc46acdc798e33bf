#include "xpk/monitor/sweep.hpp"

#include <set>

#include <fmt/format.h>

#include "xpk/kube/mirror.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/workload/jobsets.hpp"

namespace xpk::monitor {
namespace {

kube::Workload summary_of(const Json& jobset) { return kube::JobSet::parse(jobset).summary; }

bool is_over(const kube::Workload& member) {
  return member.is_being_deleted || (has_ended(member.state) && member.is_active);
}

/// The JobSet's word that it has ended counts before Kueue's.
void take_record(Members& members, const kube::Workload& record) {
  const auto member = std::ranges::find(members, record.owner_uid, &kube::Workload::owner_uid);
  if (member == members.end() || is_over(*member) || !record.member) return;
  *member = record;
  member->is_being_deleted = false;  // Kueue may replace a record.
}

/// No label tells Kueue's records of a sweep from the others, so only a few can be asked for by
/// uid.
kube::Collection records_of(const Members& members, const std::string& space,
                            std::string_view version) {
  constexpr std::size_t most_uids_in_a_url = 200;
  kube::Collection records = kube::workload_collection(version, space);
  Strings uids;
  for (const kube::Workload& member : members) uids.push_back(member.owner_uid);
  if (uids.size() <= most_uids_in_a_url)
    records.query = "labelSelector=" +
                    url_encode(fmt::format("{} in ({})", kube::label::job_uid, join(uids, ",")));
  return records;
}

/// Gives the version of Kueue's API that has answered. Empty if the cluster has no Kueue.
std::string_view read_records(plan::Executor& executor, const Subject& sweep, Members& members) {
  for (const std::string_view version : kube::kueue_versions) {
    const auto records =
        kube::list(executor, sweep.link.context, records_of(members, sweep.space, version),
                   kube::Workload::parse);
    if (!records) continue;
    for (const kube::Workload& record : *records) take_record(members, record);
    return version;
  }
  return "";
}

class JobSetFollower final : public kube::Follower {
 public:
  JobSetFollower(const Subject& sweep, Members& members)
      : Follower(sweep.link.context, workload::member_collection(sweep.space, sweep.name)),
        members_(members) {}

 private:
  void hear(News news, const Json& object) override {
    if (news == News::list_begins) listed_.clear();
    if (news == News::listed) listed_.insert(kube::uid_of(object));
    const kube::Workload jobset = summary_of(object);
    for (kube::Workload& member : members_) {
      if (is_over(member)) continue;
      if (member.owner_uid != jobset.owner_uid) {
        member.is_being_deleted = news == News::list_ends && !listed_.contains(member.owner_uid);
      } else if (has_ended(jobset.state)) {
        member = jobset;
      } else {
        member.is_being_deleted = news == News::removed || jobset.is_being_deleted;
      }
    }
  }

  Members& members_;
  std::set<std::string> listed_;
};

class RecordFollower final : public kube::Follower {
 public:
  RecordFollower(const Subject& sweep, Members& members, std::string_view version)
      : Follower(sweep.link.context, records_of(members, sweep.space, version)),
        members_(members) {}

 private:
  void hear(News news, const Json& object) override {
    if (news == News::listed || news == News::stored)
      take_record(members_, kube::Workload::parse(object));
  }

  Members& members_;
};

}  // namespace

Members read_members(plan::Executor& executor, const Subject& sweep) {
  Members members =
      kube::list_any(executor, sweep.link.context,
                     workload::member_collection(sweep.space, sweep.name), summary_of);
  std::erase_if(members,
                [](const kube::Workload& one) { return one.is_being_deleted || !one.member; });
  std::ranges::sort(members, {}, [](const kube::Workload& one) { return one.member->index; });
  if (!members.empty() && sweep.link.abilities.runs_pods) read_records(executor, sweep, members);
  return members;
}

bool watch_members(plan::Executor& executor, const Subject& sweep, Members& members,
                   const Watch& how) {
  const std::string_view version = read_records(executor, sweep, members);
  JobSetFollower jobsets(sweep, members);
  RecordFollower records(sweep, members, version);
  std::vector<kube::Follower*> followers = {&jobsets};
  if (!version.empty()) followers.push_back(&records);

  plan::Streams streams = executor.streams();
  const process::Time deadline = streams.now() + how.timeout;
  const auto has_ended_or_gone = [](const kube::Workload& one) {
    return has_ended(one.state) || one.is_being_deleted;
  };
  for (std::string told; !std::ranges::all_of(members, has_ended_or_gone);) {
    const std::string news =
        jobsets.trouble().empty()
            ? fmt::format("Sweep {}: {}.", sweep.name, tally_of(members))
            : "Lost the cluster, and trying again: " + one_line(jobsets.trouble());
    if (news != std::exchange(told, news)) how.say(news);
    if (streams.now() >= deadline) return false;
    for (kube::Follower* follower : followers) follower->keep_up(streams);
    const auto event =
        streams.next(std::min(deadline, streams.now() + std::chrono::milliseconds(250)));
    if (event && !jobsets.take(*event, streams.now())) records.take(*event, streams.now());
  }
  return true;
}

std::string_view outcome_of(const kube::Workload& member) {
  return member.is_being_deleted && !has_ended(member.state) ? "deleted" : name_of(member.state);
}

std::string tally_of(const Members& members) {
  std::map<std::string_view, int> counts;
  for (const kube::Workload& member : members) ++counts[outcome_of(member)];
  Strings parts;
  for (const auto& [word, count] : counts) parts.push_back(fmt::format("{} {}", count, word));
  return join(parts);
}

}  // namespace xpk::monitor
