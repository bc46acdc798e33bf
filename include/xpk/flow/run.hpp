#pragma once

#include "xpk/access/connector.hpp"
#include "xpk/flow/console.hpp"
#include "xpk/supply/prices.hpp"

/// One function for each thing that a user does. A flow takes a constant spec and gives its result
/// as data. It may tell of its progress, but prints no result and picks no exit code.
namespace xpk::flow {

enum class Mode : std::uint8_t { real, preview, dry_run };

struct RunOptions {
  Mode mode = Mode::real;
  bool agrees = false;  ///< To every question.
  bool is_verbose = false;
  bool has_own_kubeconfig = false;  ///< Whether kubectl gets one that lasts as long as the run.
  bool has_own_cache = false;
  std::string programs_folder{};  ///< It is searched before PATH.
  Strings arguments{};            ///< xpk's own, for the log.
  Strings private_variables{};    ///< A plan in text leaves out their values.
};

/// What a dry run or a preview throws when it has all its steps. It is no failure.
struct PlanIsComplete {
  plan::Plan plan;
};

/// A dry run, a preview or a real run, and the only code that knows which. A flow makes the same
/// calls in all three. What a run may not do, it adds to the plan that it shows in the end.
class Run {
 public:
  using Replan = std::function<plan::Plan()>;

  /// Without a `runner`, it starts real programs.
  Run(RunOptions options, Environment environment, Console& console,
      process::Runner* runner = nullptr);

  RunOptions& options() { return options_; }
  const Environment& environment() const { return environment_; }
  /// What the programs that xpk starts get: the same, with its own folders on PATH.
  Environment programs_environment() const;
  /// A dry run has neither. Options that concern programs must be set before the first call.
  plan::Executor& executor() { return *tools().executor; }
  access::Connector& connector() { return *tools().connector; }
  /// The major version of gcloud, if its files tell. A dry run takes it for the newest.
  std::optional<int> gcloud_version();
  const std::optional<Path>& log_path() const { return tools_.log.path(); }

  void say(std::string_view text) { console_.say(text); }
  void note(const std::string& text) { console_.note(text); }
  /// For a failure that the flow goes on after. An interrupt is thrown again.
  void warn(const Error& error);
  void report(const Error& error);

  /// What `read` finds. A dry run gets what is `assumed`, and shows the `reads`.
  template <typename State, std::invocable Read>
  State observe(State assumed, Read read, const plan::Plan& reads = {}) {
    if (can_read_) return read();
    outline(reads);
    return assumed;
  }
  /// The same for a read that fills in a state.
  void observe(const std::function<void()>& read, const plan::Plan& reads = {}) {
    can_read_ ? read() : outline(reads);
  }
  /// Runs steps that change nothing. A preview runs them too.
  void check(const plan::Plan& checks);
  /// All that follows is in a cluster which only a real run has made. A preview reads no more.
  void assume_the_rest() { can_read_ = is_real(); }

  /// What `act` gives. A dry run or a preview gets the `placeholder`, and shows the `steps`.
  template <typename Value, typename Act>
  Value produce(const plan::Plan& steps, Value placeholder, Act act) {
    if (is_real()) return act();
    outline(steps);
    return placeholder;
  }
  /// The same for an act that gives nothing.
  void perform(const plan::Plan& steps, const std::function<void()>& act) {
    is_real() ? act() : outline(steps);
  }
  /// For an act that has no steps to show.
  void if_real(const std::function<void()>& act) { perform({}, act); }
  /// Adds steps to what a dry run or a preview shows. A real run takes them in some other way.
  void outline(const plan::Plan& steps) {
    if (!is_real()) kept_.then(steps);
  }
  /// The same for what those steps do to the bill.
  void outline(const supply::CostChange& cost);
  const std::optional<supply::CostChange>& outlined_cost() const { return cost_; }

  /// Runs a plan that needs no question.
  void execute(const plan::Plan& plan, plan::Progress::Style style = plan::Progress::Style::steps);

  /// Gives the plan's notes and, if it has losses, asks. False after a no. With `replan`, it then
  /// calls `reconfirm`.
  bool confirm(plan::Plan& plan, std::string_view question, const Replan& replan = {});
  /// Losses can grow while a question stands. This makes the plan again, and calls `ask` for as
  /// long as it has a loss that was not shown.
  bool reconfirm(plan::Plan& plan, const Replan& replan, const std::function<bool()>& ask);
  /// Confirms the plan and runs it.
  bool apply(plan::Plan plan, std::string_view question = "Go on?", const Replan& replan = {});
  /// Whether a plan runs with nobody having seen its losses first.
  bool skips_questions() const { return is_real() && options_.agrees; }
  /// Throws Error if the plan has flags that this gcloud does not know.
  void check_gcloud(const plan::Plan& plan);

  /// What follows needs real results. So a dry run or a preview ends here, with the `rest` of its
  /// steps, by throwing PlanIsComplete.
  void stop_unless_real(const plan::Plan& rest = {}) {
    stop_unless_real([&] { return rest; });
  }
  void stop_unless_real(const Replan& make_rest);
  /// The same where only what was read could show the way on. A preview goes on.
  void stop_unless_it_reads(const plan::Plan& rest = {}) {
    if (!can_read_) stop_unless_real(rest);
  }
  /// For a flow whose parts are whole flows. A real run first previews them `all`, so that it
  /// refuses
  /// what cannot be met and asks once, before any change. False after a no.
  bool confirm_parts(const std::function<void()>& all);
  /// Runs one such part. A dry run or a preview goes on after it.
  void take_part(const std::function<void()>& part);
  /// What the steps so far would have applied, but for nodes. A real run has applied it, and so
  /// gets
  /// nothing.
  std::vector<Json> planned_objects() const;

  /// That plan as text: a dry run's commands, or a preview's changes.
  std::string text_of(const plan::Plan& plan) const;

 private:
  /// What it takes to run programs. It is made when the first is started.
  struct Tools {
    std::optional<TemporaryFolder> scratch;
    std::unique_ptr<process::Runner> system_runner;
    std::optional<plan::Progress> progress;
    plan::RunLog log;
    std::optional<plan::Executor> executor;
    std::optional<access::Connector> connector;
  };

  bool is_real() const { return options_.mode == Mode::real; }
  Tools& tools();
  void tell_notes(const plan::Plan& plan);

  RunOptions options_;
  Environment environment_;
  Console& console_;
  process::Runner* runner_;
  bool can_read_ = options_.mode != Mode::dry_run;
  plan::Plan kept_;
  std::optional<supply::CostChange> cost_;
  Strings agreed_;  ///< The losses that `confirm_parts` has shown.
  std::optional<std::optional<int>> gcloud_version_;
  Tools tools_;
};

}  // namespace xpk::flow
