#include "xpk/app/app.hpp"

#include "xpk/agent/main.hpp"
#include "xpk/argv/completion.hpp"
#include "xpk/argv/help.hpp"
#include "xpk/argv/spec_file.hpp"
#include "xpk/base/yaml.hpp"
#include "xpk/commands/commands.hpp"

namespace xpk::app {
namespace {

using namespace argv;
using commands::Session;

/// The first argument with which the scripts of data/completion/ call xpk.
constexpr auto completion_request = "__complete";

/// The settings of --file, where the flags do not override them, and those of the flags.
std::vector<Setting> with_spec(const Command& command, const Flags& flags,
                               std::vector<Setting> typed) {
  Strings files;
  for (const Setting& setting : typed) {
    if (setting.flag->name == "--file") files.push_back(setting.value);
  }
  if (files.empty()) return typed;
  if (files.size() > 1)
    throw Error(Fault::usage, "--file is given twice", "A command takes one spec.");
  const std::string& file = files.front();
  if (file.empty())
    throw Error(Fault::usage, "--file is empty", "Give a spec, or - for standard input.");
  try {
    const std::string text =
        file == "-" ? as_text(read_standard_input(), "standard input") : read_text_file(file);
    return override_spec(parse_spec(text, file, command.spec_name(), flags), std::move(typed));
  } catch (const Error& error) {
    throw Error(Fault::usage, error.problems());
  }
}

void require_operands(const Flags& flags, std::span<const Setting> settings,
                      const Problems& earlier) {
  Problems problems;
  for (const Flag& flag : flags.all()) {
    if (!flag.is_required() || std::ranges::count(settings, &flag, &Setting::flag) > 0) continue;
    if (!flag.choices.empty())
      earlier.raise(Fault::usage);  // It may be there, and be none of them.
    problems.add(flag.name + " is missing", flag.help);
  }
  problems.raise(Fault::usage);
}

ExitCode run_command(const Command& command, std::span<const std::string> arguments,
                     Session& session) {
  const auto [flags, action] = commands::declare_flags(command, session.common());
  auto typed = read_arguments(flags, arguments, session.problems());
  if (!typed) {
    session.terminal().out(help_for_command(session.terminal(), command, flags));
    return ExitCode::success;
  }
  const std::vector<Setting> settings = with_spec(command, flags, std::move(*typed));

  store(flags, settings);
  if (session.common().prints_spec) {
    session.begin();
    session.print_spec(spec_entries(command.spec_name(), flags, settings));
    return ExitCode::success;
  }
  require_operands(flags, settings, session.problems());
  session.use(flags, settings);
  try {
    return action(session);
  } catch (const flow::PlanIsComplete& end) {
    session.show(end.plan);
    return ExitCode::success;
  }
}

ExitCode dispatch(Strings arguments, Session& session) {
  process::Terminal& terminal = session.terminal();
  const Menu menu = commands::make_menu(session.common());
  if (!arguments.empty() && arguments.front() == completion_request) {
    terminal.out(complete({arguments.begin() + 1, arguments.end()}, menu, [&](auto&&... asked) {
      return commands::values_for(asked..., session);
    }));
    return ExitCode::success;
  }
  if (!arguments.empty() && arguments.front() == agent::agent_request)
    return static_cast<ExitCode>(agent::serve_request(std::span(arguments).subspan(1)));
  if (!arguments.empty() && arguments.front() == "--version") arguments.front() = "version";
  if (!arguments.empty() && arguments.front() == "help") {
    arguments.erase(arguments.begin());
    arguments.emplace_back("--help");
  }
  const Route route = Route::take_from(arguments, menu);
  if (route.command != nullptr) return run_command(*route.command, arguments, session);
  terminal.out(route.group == nullptr ? help_for_all(terminal, menu.groups)
                                      : help_for_group(terminal, *route.group));
  return ExitCode::success;
}

ExitCode exit_code_of(Fault fault) {
  if (fault == Fault::usage) return ExitCode::usage;
  return fault == Fault::interrupted ? ExitCode::interrupted : ExitCode::failure;
}

}  // namespace

ExitCode run(const Strings& arguments, const Environment& environment, process::Terminal& terminal,
             process::Runner* runner) {
  Session session(environment, terminal, arguments, runner);
  const auto report = [&](const Error& error) {
    session.console().report(error);
    if (const auto log = session.log_path(); log && error.fault() != Fault::usage) {
      session.console().say("The log of this run is " + log->string());
    }
    return exit_code_of(error.fault());
  };
  try {
    return dispatch(arguments, session);
  } catch (const Error& error) {
    return report(error);
  } catch (const std::exception& error) {
    return report(Error(Fault::failure, error.what()));
  }
}

}  // namespace xpk::app
