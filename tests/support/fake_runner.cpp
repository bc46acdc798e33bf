#include "support/fake_runner.hpp"

#include <climits>
#include <csignal>
#include <stdexcept>

#include <gtest/gtest.h>

namespace xpk::test {

FakeRunner::Reply& FakeRunner::Reply::prints(std::string out) {
  return ends({.out = std::move(out)});
}

FakeRunner::Reply& FakeRunner::Reply::fails(std::string err) {
  return ends({.code = 1, .err = std::move(err)});
}

FakeRunner::Reply& FakeRunner::Reply::ends(process::Result result) {
  result_ = std::move(result);
  return *this;
}

FakeRunner::Reply& FakeRunner::Reply::takes(std::chrono::milliseconds duration) {
  duration_ = duration;
  return *this;
}

FakeRunner::Reply& FakeRunner::Reply::times(int count) {
  least_ = most_ = count;
  return *this;
}

FakeRunner::Reply& FakeRunner::Reply::repeatedly() {
  most_ = INT_MAX;
  return *this;
}

FakeRunner::Reply& FakeRunner::Reply::by_default() {
  least_ = 0;
  return repeatedly();
}

FakeRunner::Reply& FakeRunner::Reply::answers(
    std::function<process::Result(const process::Command&)> answer) {
  answer_ = std::move(answer);
  return *this;
}

FakeRunner::~FakeRunner() {
  for (const Reply& reply : replies_) {
    EXPECT_GE(reply.uses_, reply.least_) << "too few calls with: " << reply.fragment_;
  }
}

FakeRunner::Reply& FakeRunner::expect(std::string fragment) {
  replies_.emplace_back().fragment_ = std::move(fragment);
  return replies_.back();
}

Strings FakeRunner::lines() const {
  Strings all;
  for (const Call& call : calls_) all.push_back(call.line);
  return all;
}

std::vector<int> FakeRunner::seconds_of(std::string_view fragment) const {
  std::vector<int> seconds;
  for (const Call& call : calls_) {
    if (!contains(call.line, fragment)) continue;
    seconds.push_back(static_cast<int>(call.time / std::chrono::seconds(1)));
  }
  return seconds;
}

process::ChildId FakeRunner::start(const process::Command& command) {
  const std::string line = join(command.argv, " ");
  const auto takes_it = [&](const Reply& candidate) {
    return candidate.uses_ < candidate.most_ && contains(line, candidate.fragment_);
  };
  auto reply = std::ranges::find_if(
      replies_, [&](const Reply& one) { return one.least_ > 0 && takes_it(one); });
  if (reply == replies_.end()) reply = std::ranges::find_if(replies_, takes_it);
  if (reply == replies_.end()) {
    ADD_FAILURE() << "unexpected call: " << line;
    throw std::logic_error("unexpected call");
  }
  ++reply->uses_;
  const process::ChildId id = calls_.size();
  calls_.push_back(
      {.line = line,
       .input = command.input,
       .time = std::chrono::duration_cast<std::chrono::milliseconds>(now_.time_since_epoch())});
  process::Finished finished{.id = id,
                             .result = reply->answer_ ? reply->answer_(command) : reply->result_};
  std::chrono::milliseconds duration = reply->duration_;
  if (duration > command.time_limit) {
    finished.result = {.end = process::Result::End::timed_out};
    duration = command.time_limit;
  }
  children_.emplace(now_ + duration, std::move(finished));
  most_at_once_ = std::max(most_at_once_, children_.size());
  return id;
}

std::optional<process::Finished> FakeRunner::wait(process::Time until) {
  const process::Time limit = std::max(now_, std::min(until, interrupt_));
  if (children_.empty() || children_.begin()->first > limit) {
    now_ = limit;
    return std::nullopt;
  }
  now_ = children_.begin()->first;
  return children_.extract(children_.begin()).mapped();
}

int FakeRunner::take_interrupt() {
  if (!interrupted()) return 0;
  interrupt_ = process::Time::max();
  return SIGINT;
}

}  // namespace xpk::test
