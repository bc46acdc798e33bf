// The commands about what has run.

#include <fmt/format.h>

#include "create.hpp"
#include "named.hpp"
#include "record.hpp"
#include "xpk/backend/kind/kind.hpp"
#include "xpk/backend/local/site.hpp"
#include "xpk/base/checks.hpp"
#include "xpk/base/table.hpp"
#include "xpk/commands/commands.hpp"

namespace xpk::commands {
namespace {

using argv::Setting;

/// The command of a record, with its flags.
struct RecordedCommand {
  WorkloadCreate create;
  Flags flags;

  explicit RecordedCommand(const workload::Provenance& record) {
    create.options.workload.pathways.is_wanted = command_of(record).ends_with("pathways");
    create.bind(flags);
  }
  RecordedCommand(const RecordedCommand&) = delete;
  RecordedCommand& operator=(const RecordedCommand&) = delete;
  ~RecordedCommand() = default;
};

bool gives(std::span<const Setting> settings, std::initializer_list<std::string_view> flags) {
  return std::ranges::any_of(
      settings, [&](const Setting& setting) { return has(flags, setting.flag->name); });
}

void require_the_withheld(Problems& problems, const Strings& withheld,
                          std::span<const Setting> typed) {
  for (const std::string& name : withheld) {
    const bool is_a_flag = name.starts_with('-');
    const auto brings_it = [&](const Setting& setting) {
      if (is_a_flag) return setting.flag->name == name;
      return setting.flag->name == "--env-file" ||
             (argv::takes_a_map(*setting.flag) && trim(split(setting.value, '=').front()) == name);
    };
    if (std::ranges::any_of(typed, brings_it)) continue;
    problems.add(
        fmt::format("{} was not recorded, since it looks like a secret or came from a pipe",
                    one_line(name)),
        is_a_flag ? "Pass it again."
                  : "Pass it again with --env. What --env-from-secret and --env-file give needs no "
                    "repeating.");
  }
}

/// Only the user says which files of this machine are sent, and where to.
void drop_files(Problems& problems, std::vector<Setting>& recorded,
                std::span<const Setting> typed) {
  std::erase_if(recorded, [&](const Setting& setting) {
    const Flag& flag = *setting.flag;
    if (flag.placeholder == "FILE" && !gives(typed, {flag.name})) {
      problems.add(fmt::format("it had {} {}, and was not submitted from here", flag.name,
                               one_line(setting.value)),
                   "Pass that flag yourself. xpk sends no file of yours on the word of a cluster.");
    }
    return flag.names_a_path() || flag.name == "--image-repository";
  });
}

void refuse_swept_variables(Problems& problems, std::span<const Setting> recorded,
                            std::span<const Setting> typed) {
  const auto name_in = [](const Setting& setting) {
    return trim(split(setting.value, '=').front());
  };
  for (const Setting& axis : recorded) {
    const auto sets_it = [&](const Setting& setting) {
      return setting.flag->name == "--env" && name_in(setting) == name_in(axis);
    };
    if (axis.flag->name == "--sweep" && std::ranges::any_of(typed, sets_it))
      problems.add(fmt::format("the sweep gives {} its values", name_in(axis)),
                   "Pass the new ones with --sweep, or rerun one member.");
  }
}

/// A record has the names of files, and not what they held.
void note_changed_files(Problems& problems, std::span<const Setting> settings,
                        const std::string& submitted) {
  for (const auto& [flag, file] : settings) {
    if (flag->placeholder != "FILE") continue;
    std::error_code absent;
    const auto changed =
        std::chrono::file_clock::to_sys(std::filesystem::last_write_time(file, absent));
    if (!absent && format_time(std::chrono::floor<std::chrono::seconds>(changed)) > submitted)
      problems.note(one_line(file) +
                    " has changed since the first run, and is taken as it is now.");
  }
}

struct WorkloadRerun : WorkloadCreate {
  std::string name;

  void bind(Flags& flags) {
    flags.follow_a_spec = true;
    flags.section("Workload");
    flags.add("WORKLOAD RUN", name,
              "The workload or the sweep. The other flags change what it had.");
    options.workload.pathways.is_wanted = true;  // It may turn out to be of either kind.
    WorkloadCreate::bind(flags);
  }

  /// The typed settings, for the flags of the recorded command.
  static std::vector<Setting> typed_for(Session& session, const Flags& flags) {
    std::vector<Setting> typed;
    for (const auto& [flag, value] : session.settings()) {
      if (const Flag* const same = flags.find(flag->name)) {
        typed.push_back({same, value});
      } else if (flag->section == "Pathways") {
        session.problems().add(flag->name + " is only for a Pathways workload", "Leave it out.");
      }
    }
    return typed;
  }

  ExitCode run(Session& session) const {
    check_name(session.problems(), "the workload's name", name);
    flow::Backend& backend = session.begin(cluster_of_last_run(session, target, name));
    const flow::Recalled record = flow::recall(session.run(), backend, name);
    RecordedCommand again(record.provenance);
    const std::vector<Setting> typed = typed_for(session, again.flags);
    std::vector<Setting> recorded = settings_of(record, again.flags);
    if (!record.is_own) drop_files(session.problems(), recorded, typed);
    refuse_swept_variables(session.problems(), recorded, typed);
    note_changed_files(session.problems(), recorded, record.submitted);
    require_the_withheld(session.problems(), record.provenance.withheld, typed);
    session.begin();
    session.use(again.flags, argv::override_spec(std::move(recorded), typed));
    argv::store(again.flags, session.settings());

    WorkloadOptions& its = again.create.options;
    if (!gives(typed, {"--docker-image", "--base-docker-image", "--script-dir"}))
      its.origin = record.provenance;
    if (its.workload.name == name && its.workload.sweep.empty())
      its.workload.member = record.member;
    flow::WorkloadRequest request = again.create.check(session, backend);
    request.spec.replaces_all = true;
    if (!gives(typed, {"--after"})) request.inherited_after = request.spec.gate.hold.after;
    return again.create.submit(session, backend, request);
  }
};

Strings row_of_run(const history::Entry& entry, const history::Job& job,
                   const std::string& outcome) {
  const image::Commit& commit = entry.provenance.commit;
  return {kube::full_name(entry.place.space, job.name),
          entry.submitted,
          entry.place.cluster,
          outcome,
          entry.hardware,
          commit.hash.substr(0, 10) + (commit.is_dirty ? "-dirty" : ""),
          job.member ? join(job.member->values, " ") : ""};
}

struct WorkloadHistory : InNamespace {
  std::optional<std::string> since;

  void bind(Flags& flags) {
    flags.section("Which runs");
    flags.add("--since WHEN", since,
              "Those of the last 14d, say, or from a day such as 2026-01-31 on. Else all.");
    InNamespace::bind(flags);
  }

  /// Only flags narrow it, since it is there to look across clusters.
  bool is_wanted(const history::Place& place, const CommonOptions& common) const {
    const auto agrees = [](const std::string& typed, const std::string& own) {
      return typed.empty() || typed == own;
    };
    const std::string& context = place.context.name;
    return agrees(target.cluster, place.cluster) && agrees(target.context, context) &&
           agrees(target.team.value_or(target.space.value_or("")), place.space) &&
           (!target.is_local || context.starts_with(backend::local::context_prefix)) &&
           (!target.is_kind || context.starts_with(backend::kind_prefix)) &&
           (!place.gke || agrees(common.project, place.gke->project));
  }

  ExitCode run(Session& session) const {
    const WallTime start =
        since ? check_moment(session.problems(), "--since", *since, wall_time()) : WallTime();
    session.begin();
    const flow::Past past = flow::list_history(
        session.run(), start,
        [&](const history::Place& place) { return is_wanted(place, session.common()); });
    Json items = Json::array();
    std::vector<Strings> rows = {
        {"NAME", "SUBMITTED", "CLUSTER", "OUTCOME", "HARDWARE", "COMMIT", "VALUES"}};
    for (const history::Entry& entry : past.entries) {
      const Json ran = session.prints_text() ? Json::object() : entry.provenance.report();
      for (const history::Job& job : entry.jobs) {
        const auto state = past.states.find(job.uid);
        const Json now = state == past.states.end() ? Json() : Json(kube::name_of(state->second));
        rows.push_back(row_of_run(entry, job, now.is_null() ? job.outcome : text_at(now, "")));
        items.emplace_back(ran).update({{"name", job.name},
                                        {"cluster", entry.place.cluster},
                                        {"namespace", entry.place.space},
                                        {"submitted", entry.submitted},
                                        {"outcome", job.outcome},
                                        {"message", job.message},
                                        {"ended", job.ended.empty() ? Json() : Json(job.ended)},
                                        {"state", now},
                                        {"hardware", entry.hardware},
                                        {"sweep", job.member ? Json(job.member->sweep) : Json()},
                                        {"values", job.member ? job.member->variables() : Json()}});
      }
    }
    session.print(items, format_table(rows, session.width()));
    return ExitCode::success;
  }
};

}  // namespace

ExitCode print_recorded_spec(Session& session, const NamedWorkload& named) {
  const auto [backend, subject] = named.begin(session);
  const flow::Recalled record = flow::recall(session.run(), backend, subject.name);
  const RecordedCommand command(record.provenance);
  argv::SpecEntries entries = argv::spec_entries(command_of(record.provenance), command.flags,
                                                 settings_of(record, command.flags));
  // It leads to the cluster in the way that this command has.
  std::vector<Setting> cluster = session.settings();
  std::erase_if(cluster, [](const Setting& setting) { return setting.flag->section != "Cluster"; });
  const argv::SpecEntries place = argv::spec_entries("", session.flags(), cluster);
  entries.insert(entries.begin() + 1, place.begin() + 1, place.end());
  if (const Strings& withheld = record.provenance.withheld; !withheld.empty())
    session.console().note(
        fmt::format("It lacks {}, since secrets are not recorded.", one_line(join(withheld))));
  session.print_spec(entries);
  return ExitCode::success;
}

Commands workload_history_commands() {
  return {
      {.name = "workload history",
       .summary =
           "List the workloads that you have submitted from this machine, with their outcomes.",
       .examples = "xpk workload history --since 14d",
       .handler = argv::reads<WorkloadHistory>},
      {.name = "workload rerun",
       .summary =
           "Submit a workload or a sweep again, with the same image and the flags that you change.",
       .examples = "xpk workload rerun train --cluster demo\n"
                   "xpk workload rerun train --cluster demo --workload train-long --time-limit 16h",
       .handler = argv::changes<WorkloadRerun>},
  };
}

}  // namespace xpk::commands
