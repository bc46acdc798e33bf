// libFuzzer's way into each parser. XPK_FUZZ_TARGET names one, and scripts/fuzz runs them all.
// A parser may throw Error. Any other exception, like a broken property, is a finding.

#include <cstdlib>
#include <map>
#include <stdexcept>

#include "xpk/access/capacity.hpp"
#include "xpk/argv/spec_file.hpp"
#include "xpk/base/quantity.hpp"
#include "xpk/base/version.hpp"
#include "xpk/base/yaml.hpp"
#include "xpk/batch/spec.hpp"
#include "xpk/commands/commands.hpp"
#include "xpk/commands/settings.hpp"
#include "xpk/image/ignore.hpp"
#include "xpk/image/reference.hpp"
#include "xpk/plan/run_log.hpp"
#include "xpk/plan/secrets.hpp"
#include "xpk/topology/assignment.hpp"
#include "xpk/topology/logical_mesh.hpp"
#include "xpk/topology/peer_table.hpp"
#include "xpk/topology/proto.hpp"
#include "xpk/workload/patch.hpp"
#include "xpk/workload/variables.hpp"

namespace xpk {
namespace {

void require(bool holds, const char* property) {
  if (!holds) throw std::logic_error(property);
}

void attempt(const auto& parse) {
  try {
    parse();
  } catch (const Error& error) {
    require(!error.problems().front().message.empty(), "an error has a message");
  }
}

void fuzz_yaml(const std::string& bytes) {
  const std::string text = as_text(bytes, "file");
  attempt([&] { commands::Config::parse(text, "file").text(); });
  attempt([&] {
    const Json jobset =
        R"({"kind": "JobSet", "metadata": {"name": "w"}, "spec": {"a": [1, {"b": 2}]}})"_json;
    workload::Patch::parse(text, "file").apply(jobset).dump();
  });
  for (const Json& document : parse_yaml_stream(text, "file")) {
    require(parse_yaml(to_yaml(document), "copy") == document, "what is written reads the same");
  }
}

/// The first line is a command's arguments, and the rest a spec for it.
void fuzz_options(const std::string& bytes) {
  static const std::vector<argv::Command> commands = commands::all_commands();
  const std::string_view line = split(bytes, '\n').front();
  const auto command =
      std::ranges::find_if(commands, [&](auto& each) { return line.starts_with(each.name); });
  if (command == commands.end()) return;
  const std::vector<std::string_view> words = split(trim(line.substr(command->name.size())), ' ');
  commands::CommonOptions common;
  const argv::Declaration declared = commands::declare_flags(*command, common);
  Problems problems;
  auto settings =
      argv::read_arguments(declared.flags, Strings(words.begin(), words.end()), problems)
          .value_or(std::vector<argv::Setting>());
  attempt([&] {
    const std::string spec = as_text(bytes.substr(line.size()), "file");
    settings = argv::override_spec(argv::parse_spec(spec, "file", command->name, declared.flags),
                                   settings);
  });
  argv::store(declared.flags, settings);
  argv::spec_entries(command->name, declared.flags, settings);
}

workload::Variables variables_of(Problems& problems, const std::string& text) {
  workload::VariableCollector collector(problems);
  collector.add_file(text, "file", {});
  collector.add_flag(text);
  return std::move(collector).take();
}

void fuzz_env_file(const std::string& bytes) {
  Problems problems;
  for (const workload::Variable& variable : variables_of(problems, as_text(bytes, "file"))) {
    require(!problems.all().empty() || (!variable.name.empty() && is_text(variable.value)),
            "a variable can be sent");
    workload::escape_for_kubernetes(variable.value);
  }
}

/// The last line is also a path to judge.
void fuzz_dockerignore(const std::string& bytes) {
  const std::string text = as_text(bytes, "file");
  Problems problems;
  const auto rules = image::IgnoreRules::parse(problems, text, "file");
  const std::string_view path = split(trim(text), '\n').back();
  rules.may_keep_within(path, rules.judge(path, {}));
}

void fuzz_batch_script(const std::string& bytes) {
  Problems problems;
  auto script = batch::Script::parse(problems, "file", as_text(bytes, "file"), /*is_lenient=*/true);
  const batch::Layout layout = batch::make_spec(problems, {}, std::move(script), {}, {}).layout;
  require(
      !problems.all().empty() || (layout.pods_at_once >= 1 && layout.pods_at_once <= layout.pods()),
      "a job that is accepted has pods to run");
}

void fuzz_topology_proto(const std::string& bytes) {
  const topology::Slice slice = topology::from_proto(bytes, "file");
  const std::string written = topology::to_proto(slice);
  require(topology::to_proto(topology::from_proto(written, "copy")) == written,
          "what is written reads the same");
  topology::assign(slice.layout, {.replicas = 2});
}

void fuzz_peer_table(const std::string& bytes) {
  const Strings rows = topology::rows_of(topology::parse_peers(as_text(bytes, "file"), "file"));
  require(topology::rows_of(topology::parse_peers(join(rows, "\n"), "copy")) == rows,
          "what is written reads the same");
}

/// The small languages of flags and replies, each on every line.
void fuzz_values(const std::string& bytes) {
  const std::string shown = printable(plan::mask_secrets(bytes));
  require(Json::accept(Json(shown).dump()) && printable(shown) == shown,
          "what is shown is harmless UTF-8");
  for (const std::string_view line : lines(bytes)) {
    Problems problems;
    parse_quantity(line);
    Version::parse(line);
    hardware::find_device(line);
    storage::check_mount(problems, line);
    image::check_image(problems, "flag", line);
    image::check_repository(problems, "flag", line);
    topology::check_axes(problems, "flag", line);
    workload::parse_secret_flags(problems, {std::string(line)}, {});
    if (const auto path = access::ReservationPath::parse(line))
      require(access::ReservationPath::parse(path->text()) == path,
              "what is written reads the same");
  }
}

}  // namespace
}  // namespace xpk

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace xpk;
  static const auto target =
      std::map<std::string, void (*)(const std::string&)>{
          {"yaml", fuzz_yaml},
          {"options", fuzz_options},
          {"env_file", fuzz_env_file},
          {"dockerignore", fuzz_dockerignore},
          {"batch_script", fuzz_batch_script},
          {"topology_proto", fuzz_topology_proto},
          {"peer_table", fuzz_peer_table},
          {"values", fuzz_values},
      }
          .at(Environment::of_this_process().get("XPK_FUZZ_TARGET"));
  attempt([&] { target(std::string(data, size)); });
  return 0;
}
