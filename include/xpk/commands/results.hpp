#pragma once

#include "xpk/commands/session.hpp"
#include "xpk/flow/rehearsal.hpp"
#include "xpk/flow/wait.hpp"

/// Results that several commands print, such as how workloads and batch jobs end.
namespace xpk::commands {

/// Prints log lines as they come: as text or, with --output, as the items of one list.
class LogPrinter {
 public:
  LogPrinter(Session& session, process::Stream stream)
      : terminal_(session.terminal()),
        stream_(stream),
        format_(stream == process::Stream::out ? session.common().output : "text") {}

  /// For a flow. It must not outlive this.
  flow::OpenLog opener();
  bool is_empty() const { return is_empty_; }
  /// Ends the list.
  void finish();

  bool shows_times = false;  ///< In text. The other formats always have them.

 private:
  std::string text_of(const monitor::LogLine& line, const monitor::PodChoice& choice);

  process::Terminal& terminal_;
  process::Stream stream_;
  std::string format_;
  bool is_empty_ = true;
};

/// How a wait ended.
struct Verdict {
  ExitCode code;
  std::string outcome;   ///< In a word.
  std::string sentence;  ///< As it is said of a workload.
  Json document;

  static Verdict of(const flow::Waited& waited);
  static Verdict of(const monitor::Subject& sweep, const flow::SweepWaited& waited);
};

/// Prints it, as an addition to `receipt` if the result is not text. `labels` name its slices.
ExitCode report_rehearsal(Session& session, const flow::Rehearsal& rehearsal, const Strings& labels,
                          Json receipt);

/// The line that says what a new job waits for. Empty if it is not held.
std::string text_of_hold(const std::optional<kube::Hold>& hold);

/// For the column USD_PER_HOUR.
std::string price_cell(const std::optional<supply::Price>& price);

}  // namespace xpk::commands
