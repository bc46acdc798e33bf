#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "xpk/base/json.hpp"
#include "xpk/process/daemon.hpp"
#include "xpk/process/runner.hpp"

namespace xpk::plan {

/// Why a call failed, as far as that decides what to do next.
enum class ErrorKind : std::uint8_t {
  other,
  missing_program,
  not_found,
  unknown_kind,  ///< The cluster does not serve objects of that kind.
  already_exists,
  conflict,  ///< The object is no longer the one that was read.
  expired,   ///< A list took too long to page through.
  denied,
  unauthenticated,
  stock_out,  ///< The zone has none of the hardware left. Another zone may.
  no_quota,   ///< The project may not have that much in the region.

  // The request was turned away, so repeating it is always safe.
  rate_limited,
  busy,        ///< Another operation has to end first.
  not_ready,   ///< A webhook or an API that was just installed does not answer yet.
  kubeconfig,  ///< The kubeconfig was being rewritten, or lacks the context.

  // The request may or may not have taken effect.
  unavailable,
  unreachable,
  timed_out,
};

inline bool lacks_capacity(ErrorKind kind) {
  return kind == ErrorKind::stock_out || kind == ErrorKind::no_quota;
}

struct ErrorRule {
  std::string_view fragment;
  ErrorKind kind;
  std::string_view hint{};  ///< What the user can do.
};

/// How to read the failures of one program.
struct Program {
  std::string_view install_hint;
  /// Picks the error out of all that the program wrote to standard error.
  std::string (*complaint)(std::string_view err);
  /// The first rule whose fragment is in the complaint gives its kind.
  std::span<const ErrorRule> rules;
};

enum class Retry : std::uint8_t {
  never,
  if_refused,  ///< Only when the request is known not to have taken effect.
  always,      ///< Doing it twice is harmless.
};

/// The deadline of a program that runs for as long as the user likes.
inline constexpr std::chrono::seconds no_deadline = std::chrono::years(10);

/// Runs one program, never through a shell.
struct Run {
  process::Argv argv;
  std::vector<Json> objects{};  ///< Kubernetes objects, sent on standard input.
  std::string input{};          ///< Other text for standard input.
  const Program* program = nullptr;
  Retry retry = Retry::never;
  std::vector<ErrorKind> tolerated{};  ///< Failures that are an answer, such as "not found".
  std::chrono::seconds deadline = std::chrono::minutes(5);  ///< For each try.
  bool goes_on = false;  ///< Whether the cloud carries on with it if the program is stopped.
  /// Standard input and output, for data that is too large to hold.
  Path input_file{};
  Path output_file{};
};

/// For a read that a command can do without: no failure is an error, and none is waited out.
inline void tolerate_all(Run& run) {
  run.retry = Retry::never;
  run.tolerated.clear();
  for (int kind = 0; kind <= static_cast<int>(ErrorKind::timed_out); ++kind)
    run.tolerated.push_back(static_cast<ErrorKind>(kind));
}

struct OperationStatus {
  std::string id;
  bool done = false;
  std::string error{};
};

/// Starts a cloud operation and waits for it without holding a process. The operations of a plan
/// have the same `poll`, and one run of it serves them all.
struct Operation {
  Run start;
  Run poll;
  /// Reads what `start` or `poll` printed.
  std::vector<OperationStatus> (*parse)(std::string_view out) = nullptr;
  std::chrono::seconds deadline = std::chrono::hours(4);
};

/// Repeats a read for as long as it prints one of the `busy_words`; fails at the deadline.
struct Wait {
  Run probe;
  Strings busy_words;
  std::chrono::seconds deadline;
  std::optional<std::chrono::seconds> interval{};  ///< Else one that suits the cloud.
};

struct WriteFile {
  Path path;
  std::string content;
  int permissions = 0644;
  bool makes_its_folder = false;
};

/// With all that is in it.
struct RemoveFolder {
  Path path;
};

/// Ends once the program has started, which says nothing of whether it will stay up.
struct StartDaemon {
  process::Daemon daemon;
  process::Argv argv;
  std::string search_path;
};

struct StopDaemon {
  process::Daemon daemon;
};

/// Does nothing. Lets many steps follow many others without naming each pair.
struct Milestone {};

/// What a step does to the cluster or the cloud. A preview lists the steps that do something.
enum class Effect : std::uint8_t { none, add, change, destroy };

using StepId = std::size_t;
using StepIds = std::vector<StepId>;

using Action =
    std::variant<Milestone, Run, Operation, Wait, WriteFile, RemoveFolder, StartDaemon, StopDaemon>;

struct Step {
  std::string title;  ///< An imperative: "Create node pool demo-np-0".
  Action action;
  Effect effect = Effect::none;
  StepIds after{};
  std::string loss{};  ///< What the user loses by it. If set, the user is asked first.

  /// The program that the step starts with, or null if it runs none.
  const Run* first_run() const;
};

}  // namespace xpk::plan
