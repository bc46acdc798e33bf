#include <set>

#include <fmt/format.h>

#include "commands.hpp"
#include "workload_selection.hpp"
#include "xpk/access/old_upstream.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/local/rehearsal.hpp"
#include "xpk/workload/delete.hpp"
#include "xpk/workload/listing.hpp"

namespace xpk::cli {
namespace {

using workload::Stored;

ExitCode report_deleted(Session& session, std::span<const Stored> jobsets) {
  Strings names;
  for (const Stored& jobset : jobsets) names.push_back(jobset.name);
  session.print({{"deleted", names}},
                names.empty()
                    ? "Nothing was deleted.\n"
                    : fmt::format("Deleted {}: {}.\n", count_of(std::ssize(names), "workload"),
                                  some_of(names)));
  return ExitCode::success;
}

plan::Plan plan_deletion(const access::Link& link, const std::string& space,
                         std::span<const Stored> jobsets) {
  plan::Plan plan = workload::plan_delete(link.context, space, jobsets);
  if (!link.rehearses()) return plan;
  Strings names;
  for (const Stored& jobset : jobsets) names.push_back(jobset.name);
  plan::Plan release;
  local::add_release(release, link.context, space, names, {});
  return plan.then(release);
}

struct WorkloadDelete {
  TargetOptions target;
  workload::FilterOptions filter_options;
  std::string space = kube::default_namespace;

  void bind(Flags& flags) {
    cli::bind(flags, filter_options);
    cli::bind(flags, target);
    bind_namespace(flags, space);
  }

  ExitCode run(Session& session) {
    const workload::Filter filter(session.problems(), filter_options);
    workload::check_namespace(session.problems(), space);
    const std::optional<std::string>& name = filter_options.name;
    target.flag_only = !name;
    const access::Target cluster = session.begin(target);
    if (session.is_dry_run()) {
      const kube::Context context = access::Link::assumed(cluster).context;
      const std::vector<Stored> assumed = {
          {.name = name.value_or("<WORKLOAD>"), .uid = "<UID>", .record = "<RECORD>"}};
      plan::Plan plan({name ? workload::get_jobset(context, space, *name)
                            : first_page_of_workloads(context, space)});
      session.show(plan.then(plan_deletion(access::Link::assumed(cluster), space, assumed)));
      return ExitCode::success;
    }
    const bool by_name_alone = name && !filter_options.pattern &&
                               filter_options.status == workload::FilterOptions().status;
    return by_name_alone ? delete_one(session, cluster, *name)
                         : delete_matches(session, cluster, filter);
  }

  /// Reads the JobSet and not Kueue's record of it, which may not have been written yet.
  ExitCode delete_one(Session& session, const access::Target& cluster,
                      const std::string& name) const {
    Json jobset;
    const access::Link link = session.connect(cluster, [&](const access::Link& trial) {
      jobset = workload::jobset_of(
          session.executor().read(workload::get_jobset(trial.context, space, name)), trial.cluster);
    });
    // A PathwaysJob whose controller is gone has no JobSet.
    if (jobset.is_null() &&
        !has(old_upstream::read_pathways_jobs(session.executor(), link.context, space), name)) {
      throw workload::no_such_workload(session.executor(), link, space, name);
    }
    const std::vector<Stored> jobsets = {
        jobset.is_null() ? Stored{.name = name, .uid = "", .has_pathways_job = true}
                         : workload::summarise(jobset)};
    const plan::Plan plan = plan_deletion(link, space, jobsets);
    if (session.only_shows()) {
      session.show(plan);
      return ExitCode::success;
    }
    session.executor().run(plan);
    return report_deleted(session, jobsets);
  }

  ExitCode delete_matches(Session& session, const access::Target& cluster,
                          const workload::Filter& filter) const {
    const auto find_matches = [&](const access::Link& link) {
      const std::vector<kube::Workload> matches =
          filter.apply(workload::read_workloads(session.executor(), link, space));
      for (const kube::Workload& match : matches) {
        if (match.owner_kind == "JobSet") continue;
        session.console().note(match.name + " is left alone: it is not a JobSet.");
      }
      std::vector<Stored> found = workload::jobsets_of(matches);
      if (found.empty()) return found;
      const Strings owners =
          old_upstream::read_pathways_jobs(session.executor(), link.context, space);
      for (Stored& jobset : found) jobset.has_pathways_job = has(owners, jobset.name);
      return found;
    };
    std::vector<Stored> jobsets;
    const access::Link link =
        session.connect(cluster, [&](const access::Link& trial) { jobsets = find_matches(trial); });
    const plan::Plan offer = plan_deletion(link, space, jobsets);
    if (session.only_shows()) {
      session.show(offer);
      return ExitCode::success;
    }
    if (!filter_options.name && !jobsets.empty()) {
      const std::string question = fmt::format(
          "Delete {} of cluster {}?", count_of(std::ssize(jobsets), "workload"), link.cluster);
      if (!session.confirm(offer, question)) return report_deleted(session, {});
      if (!session.common().agrees()) {
        // While the question stood, a queued job may have started or a name been used again.
        std::set<std::string> still_matching;
        for (const Stored& jobset : find_matches(link)) still_matching.insert(jobset.uid);
        std::erase_if(jobsets,
                      [&](const Stored& old) { return !still_matching.contains(old.uid); });
      }
    }
    session.executor().run(plan_deletion(link, space, jobsets));
    return report_deleted(session, jobsets);
  }
};

}  // namespace

Command workload_delete() {
  return {.name = "workload delete",
          .summary = "Delete one workload or, if you agree, all that match.",
          .examples =
              "xpk workload delete --cluster demo --workload train\n"
              "xpk workload delete --cluster demo --filter-by-status FAILED",
          .kind = Command::Kind::changes,
          .declare = declare<WorkloadDelete>};
}

}  // namespace xpk::cli
