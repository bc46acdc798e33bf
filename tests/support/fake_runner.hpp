#pragma once

#include <deque>
#include <functional>
#include <map>

#include "xpk/process/runner.hpp"

namespace xpk::test {

/// Answers calls from a script, on a clock that moves only while the caller waits. A call that was
/// not expected fails the test, and so does an expected one that never comes.
///
///     runner.expect("clusters list").fails("code=503").times(2);
///     runner.expect("clusters list").prints("[]").takes(3s);
class FakeRunner final : public process::Runner {
 public:
  /// Unless told otherwise it is used once, and succeeds at once without a word.
  class Reply {
   public:
    Reply& prints(std::string out);
    /// Exits with 1.
    Reply& fails(std::string err);
    Reply& ends(process::Result result);
    /// Works out each result when the call comes.
    Reply& answers(std::function<process::Result(const process::Command&)> answer);
    /// Past the call's time limit, it times out.
    Reply& takes(std::chrono::milliseconds duration);
    Reply& times(int count);
    /// Once or more.
    Reply& repeatedly();
    /// Any number of times, and only for calls that no other reply takes.
    Reply& by_default();

   private:
    friend FakeRunner;
    std::string fragment_;
    process::Result result_;
    std::function<process::Result(const process::Command&)> answer_;
    std::chrono::milliseconds duration_{};
    int least_ = 1;
    int most_ = 1;
    int uses_ = 0;
  };

  struct Call {
    std::string line;  ///< The arguments, joined by spaces.
    std::string input;
    std::chrono::milliseconds time;  ///< When it started.
  };

  FakeRunner() = default;
  FakeRunner(const FakeRunner&) = delete;
  FakeRunner& operator=(const FakeRunner&) = delete;
  ~FakeRunner() override;

  /// A call gets the first reply that is not used up and whose `fragment` is in its line.
  Reply& expect(std::string fragment);
  void interrupt_at(std::chrono::milliseconds time) { interrupt_ = process::Time(time); }

  const std::vector<Call>& calls() const { return calls_; }
  Strings lines() const;
  /// The whole seconds at which the calls that hold `fragment` started.
  std::vector<int> seconds_of(std::string_view fragment) const;
  std::size_t running() const { return children_.size(); }
  std::size_t most_at_once() const { return most_at_once_; }

  process::ChildId start(const process::Command& command) override;
  std::optional<process::Finished> wait(process::Time until) override;
  void stop_all() override { children_.clear(); }
  process::Time now() const override { return now_; }
  bool interrupted() const override { return now_ >= interrupt_; }
  int take_interrupt() override;

 private:
  std::deque<Reply> replies_;
  std::vector<Call> calls_;
  std::multimap<process::Time, process::Finished> children_;  ///< By the time of their end.
  std::size_t most_at_once_ = 0;
  process::Time now_;
  process::Time interrupt_ = process::Time::max();
};

}  // namespace xpk::test
