#pragma once

#include <memory>
#include <optional>

#include "xpk/access/connector.hpp"
#include "xpk/cli/config.hpp"
#include "xpk/cli/console.hpp"
#include "xpk/cli/options.hpp"

namespace xpk::cli {

/// One run of one command: its surroundings, and the three ways to treat a plan.
///
/// A command first adds to `problems()`, then calls one of the `begin` functions, which throw with
/// all the problems found. No program starts before that.
class Session {
 public:
  enum class Verdict : std::uint8_t { shown, declined, done };

  Session(Environment environment, process::Terminal& terminal, Strings arguments);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  CommonOptions& common() { return common_; }
  Problems& problems() { return problems_; }
  Console& console() { return console_; }
  const Environment& environment() const { return environment_; }
  const Config& config();
  /// What the programs that xpk starts get: the same, with its own folders on PATH.
  Environment programs_environment();
  /// Keeps kubectl from reading or writing anything in ~/.kube. It must come before any program.
  void leave_kubectl_files_alone() { common_.sandbox_kubeconfig = has_own_cache_ = true; }
  /// Tells of each flag that was given, in order, and whether a local cluster has no use for it.
  void add_flag(const std::string& name, bool is_for_cloud);
  const Strings& given_flags() const { return given_flags_; }
  /// A plan that is printed as text leaves out the value of this variable.
  void hide_variable(std::string name) { private_variables_.push_back(std::move(name)); }

  /// For a command that is about no cluster.
  void begin();
  /// For a command about local clusters.
  void begin_locally();
  /// For a command about the clusters of a place. It may ask gcloud for its defaults.
  gcloud::Place begin_in_place();
  /// For a command about one cluster.
  access::Target begin(const TargetOptions& options) { return begin(name(options)); }
  /// The same in two parts, for checks that need the cluster's name.
  access::Target name(const TargetOptions& options);
  access::Target begin(access::Target target);

  bool is_dry_run() const { return common_.dry_run; }
  /// Whether plans are printed and not run: a dry run or a preview.
  bool only_shows() const { return common_.dry_run || common_.preview; }
  bool prints_text() const { return common_.output == "text"; }

  /// A dry run must not ask for these.
  plan::Executor& executor();
  access::Connector& connector();

  /// A dry run reads nothing, and gets the link that it assumes.
  access::Link connect(const access::Target& target,
                       const access::Connector::FirstReads& first_reads);

  /// Prints the plan of a dry run or a preview.
  void show(const plan::Plan& plan);
  /// Gives the plan's notes and, if it has losses, asks.
  bool confirm(const plan::Plan& plan, std::string_view question);
  /// Shows the plan, or else confirms and runs it.
  Verdict carry_out(const plan::Plan& plan, std::string_view question = "Go on?");
  /// These two are for a plan whose losses can grow while the question stands. After a yes it is
  /// made again, and if it then has a loss that was not shown, xpk asks again.
  bool confirm(plan::Plan& plan, const std::function<plan::Plan()>& observe_and_plan,
               std::string_view question);
  Verdict carry_out(const std::function<plan::Plan()>& observe_and_plan, std::string_view question);
  /// The major version of gcloud, if its files tell. A dry run takes it for the newest.
  std::optional<int> gcloud_version();
  /// Throws Error if the plan has flags that this gcloud does not know.
  void check_gcloud(const plan::Plan& plan);

  /// Prints the command's result in the format that the user chose.
  void print(const Json& document, std::string_view text);

  /// The log of this run, if it has started a program.
  std::optional<Path> log_path() const;

 private:
  struct Tools;
  Tools& tools();
  void print_document(const Json& document);

  Environment environment_;
  Strings arguments_;
  Console console_;
  CommonOptions common_;
  Problems problems_;
  Strings cloud_flags_;
  Strings given_flags_;
  Strings private_variables_;
  bool has_own_cache_ = false;
  std::optional<Config> config_;
  std::unique_ptr<Tools> tools_;
};

}  // namespace xpk::cli
