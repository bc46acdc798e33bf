#include "xpk/flow/storage.hpp"

#include <fmt/format.h>

#include "xpk/base/table.hpp"
#include "xpk/commands/commands.hpp"

namespace xpk::commands {
namespace {

/// In upstream's layout, which scripts read.
std::string storage_table(std::span<const storage::Record> records, Width width) {
  const auto truth = [](bool value) { return value ? "True" : "False"; };
  std::vector<Strings> rows = {
      {"NAME", "TYPE", "AUTO MOUNT", "MOUNT POINT", "READONLY", "MANIFEST"}};
  for (const storage::Record& record : records) {
    rows.push_back({record.name, record.type, truth(record.auto_mount), record.mount_point,
                    truth(record.readonly), record.manifest});
  }
  if (width) return format_table(rows, width);
  Strings rule(rows.front().size());
  for (const Strings& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column)
      rule[column].resize(std::max(rule[column].size(), display_width(one_line(row[column]))), '-');
  }
  rows.insert(rows.begin() + 1, rule);
  return format_table(rows, {}, /*gap=*/2);
}

struct StorageList : InTeam<Choice::Reach::team> {
  ExitCode run(Session& session) const {
    const std::vector<storage::Record> records =
        flow::list_storage(session.run(), session.begin(target));
    Json items = Json::array();
    for (const storage::Record& record : records) items.push_back(storage::json_of(record));
    session.print(items, storage_table(records, session.width()));
    return ExitCode::success;
  }
};

struct StorageDetach : InTeam<Choice::Reach::team> {
  std::string typed_name;

  void bind(Flags& flags) {
    flags.section("Storage");
    flags.add("STORAGE", typed_name, "A name from `xpk storage list`.");
    InTeam::bind(flags);
  }

  ExitCode run(Session& session) const {
    const std::string name = storage::check_storage_name(session.problems(), typed_name);
    flow::Backend& backend = session.begin(target);
    const bool is_done = flow::detach_storage(session.run(), backend, name);
    session.print({{"name", name}, {"cluster", backend.target().cluster}, {"detached", is_done}},
                  is_done ? fmt::format("Detached storage {} from cluster {}. Its data stays.\n",
                                        name, backend.target().cluster)
                          : "Nothing was detached.\n");
    return ExitCode::success;
  }
};

struct StorageDelete {
  Choice target{.flag_only = true};
  std::string typed_name;
  bool is_forced = false;

  void bind(Flags& flags) {
    flags.section("Storage");
    flags.add("INSTANCE", typed_name, "The Filestore instance, whatever its storage is named.");
    flags.add("-f", is_forced, "The same as --force.");
    commands::bind(flags, target);
    bind_team(flags, target, Choice::Reach::team);
  }

  ExitCode run(Session& session) const {
    session.common().force |= is_forced;
    const std::string name = storage::check_instance_name(session.problems(), typed_name);
    flow::Backend& backend = session.choose(target);
    const bool has_instance = backend.abilities().has_real_nodes;
    if (const std::string& context = backend.target().context.name;
        has_instance && !context.empty()) {
      session.problems().add(fmt::format("context {} names no project for Filestore", context),
                             "Name the cluster by --project and --zone, or use `storage detach`.");
    }
    const std::optional<Strings> detached =
        flow::delete_storage(session.run(), session.begin(backend), name);
    std::string text = detached ? "" : "Nothing was deleted.\n";
    if (detached && !detached->empty())
      text += fmt::format("Detached storage {}.\n", join(*detached));
    if (detached && has_instance) text += fmt::format("Deleted Filestore instance {}.\n", name);
    session.print({{"name", name},
                   {"deleted", detached.has_value()},
                   {"detached", detached.value_or(Strings())}},
                  text);
    return ExitCode::success;
  }
};

}  // namespace

Commands storage_commands() {
  return {
      {.name = "storage list",
       .summary = "List the storage that is attached to a cluster.",
       .examples = "xpk storage list --cluster demo",
       .handler = argv::reads<StorageList>},
      {.name = "storage detach",
       .summary = "Take storage away from a cluster. Its data stays.",
       .examples = "xpk storage detach data --cluster demo",
       .handler = argv::changes<StorageDetach>},
      {.name = "storage delete",
       .summary = "Detach a Filestore instance and destroy it, with its data. xpk asks first.",
       .examples = "xpk storage delete home --cluster demo",
       .handler = argv::changes<StorageDelete>},
  };
}

}  // namespace xpk::commands
