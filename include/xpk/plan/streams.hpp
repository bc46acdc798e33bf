#pragma once

#include <map>
#include <optional>

#include "xpk/plan/outcome.hpp"
#include "xpk/plan/run_log.hpp"

namespace xpk::plan {

/// Programs whose output is wanted while they run. None is retried, and none outlives this object.
/// Its executor must run no plan meanwhile.
class Streams {
 public:
  struct Event {
    process::ChildId id;
    std::string lines{};  ///< Whole lines, each with its line break.
    bool has_ended = false;
    std::optional<Failure> failure{};
    /// Once it has ended: how, with its errors, and as `out` what it left of a last line.
    process::Result result{};
  };

  Streams(process::Runner& runner, RunLog& log) : runner_(runner), log_(log) {}
  Streams(const Streams&) = delete;
  Streams& operator=(const Streams&) = delete;
  ~Streams() { runner_.stop_all(); }

  process::ChildId start(const Run& run);
  /// Nothing once `until` has come. Throws Error on an interrupt.
  std::optional<Event> next(process::Time until);

  process::Time now() const { return runner_.now(); }

 private:
  struct Stream {
    Run run;
    std::string unfinished_line{};
  };

  process::Runner& runner_;
  RunLog& log_;
  std::map<process::ChildId, Stream> streams_;
};

}  // namespace xpk::plan
