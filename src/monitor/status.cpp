#include "xpk/monitor/status.hpp"

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/replies.hpp"
#include "xpk/workload/jobsets.hpp"

namespace xpk::monitor {
namespace {

plan::Step get_subject(const Subject& subject) {
  const kube::Context& context = subject.link.context;
  if (!subject.is_job) return workload::get_jobset(context, subject.space, subject.name);
  return kube::get_path(context, "job " + subject.name,
                        kube::jobs_path(subject.space) + "/" + subject.name);
}

/// It looks in the subject's namespace, and then in all if the user may.
std::string read_preemptor(plan::Executor& executor, const Subject& subject, const Status& status) {
  const std::string uid = kube::Workload::parse(status.record).preemptor_uid;
  if (!is_dns_label(uid)) return "";
  for (const std::string& space : {subject.space, std::string()}) {
    const kube::Collection records =
        record_collection({subject.link, space, "its preemptor"}, status.kueue_version, uid);
    const Json record = kube::first_item_of(
        executor.read(kube::if_permitted(kube::get_page(subject.link.context, records))));
    if (!record.is_null())
      return (space.empty() ? kube::space_of(record) + "/" : "") +
             kube::Workload::parse(record).name;
  }
  return "";
}

}  // namespace

bool Status::awaits_its_record() const {
  return record.is_null() && !kueue_version.empty() && jobset.is_in_a_queue();
}

kube::Workload Status::summary() const {
  const kube::Workload& own = jobset.summary;
  if (record.is_null() || jobset.is_rehearsal()) return own;
  kube::Workload workload = kube::Workload::parse(record);
  std::tie(workload.name, workload.owner_kind, workload.space, workload.created) =
      std::tie(own.name, own.owner_kind, own.space, own.created);
  std::tie(workload.submitter, workload.team) = std::tie(own.submitter, own.team);
  workload.message = kube::with_preemptor(workload.message, preemptor);
  if (has_ended(own.state))
    std::tie(workload.state, workload.message, workload.since) =
        std::tie(own.state, own.message, own.since);
  return workload;
}

kube::Collection jobset_collection(const Subject& subject) {
  return {.what = "workload " + subject.name,
          .path = subject.is_job ? kube::jobs_path(subject.space)
                                 : workload::jobsets_path(subject.space),
          .query = "fieldSelector=metadata.name%3D" + subject.name};
}

kube::Collection record_collection(const Subject& subject, std::string_view kueue_version,
                                   const std::string& uid) {
  kube::Collection records = kube::workload_collection(kueue_version, subject.space);
  records.what = "Kueue's record of " + subject.name;
  records.query = fmt::format("labelSelector={}%3D{}", kube::label::job_uid, uid);
  return records;
}

std::optional<Status> read_status(plan::Executor& executor, const Subject& subject) {
  const kube::Context& context = subject.link.context;
  const plan::Outcome found = executor.read(get_subject(subject));
  const Json object =
      subject.is_job ? kube::reply_of(found) : workload::jobset_of(found, subject.link.cluster);
  if (object.is_null()) return std::nullopt;
  Status status{.jobset = kube::JobSet::parse(object)};
  for (const std::string_view version : kube::kueue_versions) {
    const kube::Collection labelled = record_collection(subject, version, status.jobset.uid());
    kube::Collection named = labelled;
    named.query += "&fieldSelector=metadata.name%3D" +
                   kube::workload_name_for(subject.is_job ? "Job" : "JobSet", subject.name,
                                           status.jobset.uid());
    const plan::Outcome reply = executor.read(kube::get_page(context, named));
    if (!reply.answered()) continue;
    status.kueue_version = version;
    status.record = kube::first_item_of(reply);
    if (status.record.is_null()) {  // It is not there yet, or this Kueue names it otherwise.
      status.record = kube::first_item_of(executor.read(kube::get_page(context, labelled)));
    }
    status.preemptor = read_preemptor(executor, subject, status);
    break;
  }
  return status;
}

plan::Plan outline_status(const Subject& subject) {
  const kube::Context& context = subject.link.context;
  plan::Plan plan({get_subject(subject)});
  return plan.then(plan::Plan({kube::get_page(
      context, record_collection(subject, kube::kueue_versions.front(), "<UID>"))}));
}

}  // namespace xpk::monitor
