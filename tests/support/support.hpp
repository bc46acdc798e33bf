#pragma once

#include <functional>
#include <ostream>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/fake_runner.hpp"
#include "support/fake_terminal.hpp"
#include "xpk/plan/executor.hpp"

/// GoogleTest would take a JSON value for a container, and a number for one that holds itself.
template <>
class testing::internal::UniversalPrinter<xpk::Json> {
 public:
  // NOLINTNEXTLINE(readability-identifier-naming): GoogleTest calls it.
  static void Print(const xpk::Json& value, std::ostream* out) { *out << value.dump(); }
};

/// What the tests of every layer share.
namespace xpk::test {

/// A real executor over a scripted system. Use it as a fixture: `using Connect = test::Rig;`.
struct Rig : testing::Test {
  FakeRunner runner;
  FakeTerminal terminal;
  plan::Progress progress{terminal};
  plan::RunLog log;
  plan::Executor executor{runner, progress, log};
};

Strings titles(const plan::Plan& plan);
/// Throws, naming the titles that there are, unless exactly one step has this one.
const plan::Step& step_of(const plan::Plan& plan, std::string_view title);
/// Of the program that the step starts with.
const process::Argv& argv_of(const plan::Plan& plan, std::string_view title);
const std::vector<Json>& objects_of(const plan::Plan& plan, std::string_view title);
/// Whether the step `later` waits for `earlier`, be it through other steps.
bool follows(const plan::Plan& plan, std::string_view later, std::string_view earlier);

/// The outcome of a read that printed `out`.
plan::Outcome printed(std::string out);

/// Each problem as "MESSAGE\nHINT".
Strings texts_of(const Problems& problems);
/// The problems of the Error that `action` throws, as one such text. Fails the test without one.
std::string error_of(const std::function<void()>& action);

}  // namespace xpk::test
