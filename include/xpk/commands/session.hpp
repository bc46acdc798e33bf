#pragma once

#include "xpk/argv/spec_file.hpp"
#include "xpk/base/table.hpp"
#include "xpk/commands/hints.hpp"
#include "xpk/commands/options.hpp"
#include "xpk/commands/settings.hpp"

namespace xpk::commands {

/// One run of one command: its common flags, its Run and Backend, and where its result goes.
///
/// A command first adds to `problems()`, then calls `begin`, which throws with all the problems
/// found. It calls a flow only after that.
class Session {
 public:
  /// Without a `runner`, real programs are started.
  Session(Environment environment, process::Terminal& terminal, Strings arguments,
          process::Runner* runner)
      : environment_(std::move(environment)),
        arguments_(std::move(arguments)),
        console_(terminal),
        runner_(runner) {
    console_.amend = [this](std::string_view text) { return hints_.completed(text); };
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() = default;

  CommonOptions& common() { return common_; }
  Problems& problems() { return problems_; }
  flow::Console& console() { return console_; }
  process::Terminal& terminal() const { return console_.terminal(); }
  const Environment& environment() const { return environment_; }
  const Config& config();
  /// Tells what the command was given, in order. The flags must outlive their use.
  void use(const Flags& flags, std::vector<argv::Setting> settings);
  const Flags& flags() const { return *flags_; }
  const std::vector<argv::Setting>& settings() const { return settings_; }
  Hints& hints() { return hints_; }
  const Hints& hints() const { return hints_; }
  /// The names of those flags.
  Strings given_flags() const;

  flow::Run& run();
  backend::Chooser chooser(Choice choice);
  /// Adds to the problems. The backend lasts as long as the session.
  flow::Backend& choose(const Choice& choice) { return *(backend_ = chooser(choice).choose()); }
  /// For a command that is about no cluster.
  void begin();
  flow::Backend& begin(flow::Backend& backend);
  flow::Backend& begin(const Choice& choice) { return begin(choose(choice)); }

  bool prints_text() const { return common_.output == "text" || common_.output == "wide"; }
  /// What a result has to fit. Nothing if it is for a program, or is to be wide.
  Width width() const {
    return common_.output == "wide" ? Width() : terminal().columns(process::Stream::out);
  }
  /// Whether the user types on a terminal, and reads the output there.
  bool is_interactive() const {
    return terminal().echoes_input() && terminal().columns(process::Stream::out);
  }
  /// Refuses --output or --to, unless only a plan is to be shown.
  void refuse_output(const std::string& message, const std::string& hint = {}) {
    run().if_real([&] { problems_.add(message, hint); });
  }
  /// Prints the command's result in the format that the user chose. A dry run or a preview ends
  /// here at the latest, and its plan is shown instead.
  void print(const Json& document, std::string_view text);
  /// Where text goes that is printed before the end. Standard output takes either that, or one
  /// document.
  process::Stream running_output() const {
    return prints_text() ? process::Stream::out : process::Stream::err;
  }
  void print_at_once(std::string_view text) {
    run().if_real([&] { terminal().write(running_output(), text); });
  }
  /// Prints the keys of a spec file, in their order.
  void print_spec(const argv::SpecEntries& entries);
  void show(const plan::Plan& plan);

  /// The log of this run, if it has started a program.
  std::optional<Path> log_path() const { return run_ ? run_->log_path() : std::nullopt; }

 private:
  void print_document(const Json& document) const;

  Environment environment_;
  Strings arguments_;
  flow::Console console_;
  process::Runner* runner_;
  CommonOptions common_;
  Problems problems_;
  const Flags* flags_ = nullptr;
  std::vector<argv::Setting> settings_;
  Hints hints_;
  std::optional<Config> config_;
  std::optional<flow::Run> run_;
  std::unique_ptr<flow::Backend> backend_;
};

}  // namespace xpk::commands
