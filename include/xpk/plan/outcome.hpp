#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "xpk/base/error.hpp"
#include "xpk/plan/plan.hpp"

namespace xpk::plan {

struct Failure {
  ErrorKind kind = ErrorKind::other;
  std::string cause{};  ///< In the program's own words, where it gave any.
  std::string hint{};
};

/// Why `run` did not succeed.
Failure diagnose(const Run& run, const process::Result& result);
/// Classifies a complaint that reached xpk in a reply, not on standard error.
Failure diagnose(const Run& run, std::string cause);

struct Outcome {
  enum class Status : std::uint8_t {
    skipped,  ///< A step that it follows failed.
    done,
    tolerated,  ///< It failed in a way that the step allows. `out` is empty.
    failed,
  };

  Status status = Status::skipped;
  std::string out{};
  std::string err{};
  Failure failure{};

  bool answered() const { return status == Status::done; }
};

/// Steps failed. `kind` is that of the first.
class StepError : public Error {
 public:
  StepError(ErrorKind kind, std::vector<Problem> problems)
      : Error(Fault::failure, std::move(problems)), kind_(kind) {}
  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

/// Nothing unless a step failed. Steps that failed for one cause are reported together.
std::optional<StepError> failure_of(const Plan& plan, std::span<const Outcome> outcomes);
/// Throws that.
void raise_failures(const Plan& plan, std::span<const Outcome> outcomes);
[[noreturn]] void raise_failure(const Step& step, const Failure& failure);

}  // namespace xpk::plan
