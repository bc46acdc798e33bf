#include <fmt/format.h>

#include "topology.hpp"
#include "xpk/topology/proto.hpp"

namespace xpk::commands {
namespace {

struct TopologyExport {
  std::string device_type;
  std::string to;

  void bind(Flags& flags) {
    flags.section("Slice");
    flags.add("DEVICE_TYPE", device_type, "A TPU from `xpk devices list`, such as v5p-128.");
    flags.add("--to FILE", to, "The file to write or replace. - is standard output.");
  }

  bool is_piped() const { return to == "-"; }

  void check_destination(Session& session) const {
    Problems& problems = session.problems();
    if (to.empty()) problems.add("--to is required", "Name the file, as in --to topology.pb.");
    if (!is_piped()) return;
    if (!session.prints_text()) {
      session.refuse_output("--to - and --output both claim standard output",
                            "Pass only one of them.");
    } else if (session.terminal().columns(process::Stream::out)) {
      session.refuse_output("--to - would print binary data on the terminal",
                            "Pipe it, or name a file.");
    }
  }

  plan::Effect effect_of(const std::string& bytes) const {
    std::error_code absent;
    if (is_piped() || !std::filesystem::is_regular_file(to, absent)) return plan::Effect::add;
    const bool is_same = std::filesystem::file_size(to) == bytes.size() && read_file(to) == bytes;
    return is_same ? plan::Effect::none : plan::Effect::change;
  }

  /// A plan is text, so it has a placeholder for the bytes.
  plan::Plan plan_for(const std::string& name, std::size_t bytes, plan::Effect effect) const {
    const std::string path = is_piped() ? "/dev/stdout" : to;
    plan::Plan plan;
    plan.add(
        {.title = fmt::format("Write the topology of {} to {}", name, one_line(path)),
         .action = plan::WriteFile{.path = path,
                                   .content = fmt::format("<TOPOLOGY_PROTO of {} bytes>\n", bytes)},
         .effect = effect});
    return plan;
  }

  ExitCode run(Session& session) const {
    const auto slice = check_slice(session.problems(), device_type);
    check_destination(session);
    session.begin();
    const std::string bytes = topology::to_proto(*slice);
    const std::string& name = slice->model->device_type;
    flow::Run& run = session.run();
    run.stop_unless_real([&] {
      return plan_for(name, bytes.size(),
                      run.observe(plan::Effect::add, [&] { return effect_of(bytes); }));
    });
    if (is_piped()) {
      session.terminal().out(bytes);
    } else {
      write_file(to, bytes);
      session.print({{"device_type", name},
                     {"file", to},
                     {"bytes", bytes.size()},
                     {"unverified", slice->unverified}},
                    fmt::format("Wrote the topology of {} to {}\n", name, one_line(to)));
    }
    note_unverified_layout(session, *slice);
    if (slice->doubts("embedding_feature")) {
      session.console().note(fmt::format("The embedding feature, {}, is unverified.",
                                         name_of(slice->embedding_feature)));
    }
    return ExitCode::success;
  }
};

}  // namespace

Command topology_export() {
  return {.name = "topology export",
          .summary = "Write a TPU slice as TensorFlow's TopologyProto.",
          .examples =
              "xpk topology export v5p-128 --to topology.pb\n"
              "xpk topology export v6e-16 --to - | protoc --decode_raw",
          .handler = argv::changes<TopologyExport>};
}

}  // namespace xpk::commands
