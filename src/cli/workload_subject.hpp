#pragma once

#include "xpk/cli/session.hpp"
#include "xpk/monitor/watch.hpp"

/// What the commands that are about one submitted workload share.
namespace xpk::cli {

/// The workload that a command names, as an operand or with --workload.
struct NamedWorkload {
  std::optional<std::string> operand{};
  std::optional<std::string> flag{};
  std::string space = "default";
  TargetOptions target{};

  void bind(Flags& flags);

  struct Found {
    monitor::Subject subject;
    std::optional<monitor::Status> status{};  ///< Nothing in a dry run.
  };

  /// Begins the session and reads the workload, which may not exist.
  Found look_up(Session& session) const;
  /// Throws Error, with near names, if it does not.
  Found find(Session& session) const;
};

void bind(Flags& flags, monitor::PodOptions& options);

/// Prints log lines as they come: as text or, with --output, as the items of one list.
class LogPrinter {
 public:
  LogPrinter(Session& session, const monitor::PodChoice& choice, process::Stream stream);

  monitor::LogSink sink();
  bool is_empty() const { return is_empty_; }
  /// Ends the list.
  void finish();

 private:
  std::string text_of(const monitor::LogLine& line);

  process::Terminal& terminal_;
  process::Stream stream_;
  std::string format_;
  bool names_pods_;
  bool names_containers_;
  bool is_empty_ = true;
};

struct WaitOptions {
  std::optional<std::string> timeout{};

  void bind(Flags& flags);
  /// Adds to the session's problems.
  std::chrono::seconds check(Session& session) const;
};

/// How a wait ended, for the user.
struct WaitResult {
  ExitCode code;
  std::string outcome;  ///< In a word.
  std::string sentence;
  kube::Workload workload;

  Json json() const;
};

/// Waits, telling the user what happens meanwhile.
WaitResult wait_for(Session& session, const monitor::Subject& subject, monitor::Status status,
                    std::chrono::seconds timeout, monitor::LogReader* logs = nullptr);

}  // namespace xpk::cli
