#include "storage_commands.hpp"

#include "commands.hpp"
#include "xpk/base/table.hpp"
#include "xpk/cli/session.hpp"

namespace xpk::cli {
namespace {

/// In upstream's layout, which scripts read.
std::string storage_table(std::span<const storage::Record> records) {
  const auto truth = [](bool value) { return value ? "True" : "False"; };
  std::vector<Strings> rows = {
      {"NAME", "TYPE", "AUTO MOUNT", "MOUNT POINT", "READONLY", "MANIFEST"}};
  for (const storage::Record& record : records) {
    rows.push_back({record.name, record.type, truth(record.auto_mount), record.mount_point,
                    truth(record.readonly), record.manifest});
  }
  Strings rule(rows.front().size());
  for (const Strings& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column)
      rule[column].resize(std::max(rule[column].size(), display_width(one_line(row[column]))), '-');
  }
  rows.insert(rows.begin() + 1, rule);
  return format_table(rows, /*gap=*/2);
}

struct StorageList {
  TargetOptions target;

  void bind(Flags& flags) { cli::bind(flags, target); }

  ExitCode run(Session& session) const {
    const access::Target cluster = session.begin(target);
    if (session.is_dry_run()) {
      session.show(plan::Plan({storage::get_records(access::Link::assumed(cluster).context)}));
      return ExitCode::success;
    }
    std::vector<storage::Record> records;
    session.connect(cluster, [&](const access::Link& trial) {
      records = storage::records_of(session.executor().read(storage::get_records(trial.context)));
    });
    Json items = Json::array();
    std::ranges::transform(records, std::back_inserter(items), storage_item);
    session.print(items, storage_table(records));
    return ExitCode::success;
  }
};

}  // namespace

Json storage_item(const storage::Record& record) {
  return {{"name", record.name},
          {"type", record.type},
          {"auto_mount", record.auto_mount},
          {"mount_point", record.mount_point},
          {"readonly", record.readonly},
          {"manifest", record.manifest},
          {"pv", record.volume},
          {"pvc", record.claim}};
}

std::vector<Command> storage_commands() {
  return {storage_attach(),
          storage_create(),
          {.name = "storage list",
           .summary = "List the storage that is attached to a cluster.",
           .examples = "xpk storage list --cluster demo",
           .kind = Command::Kind::reads,
           .declare = declare<StorageList>},
          storage_detach(),
          storage_delete()};
}

}  // namespace xpk::cli
