#pragma once

#include "support/fake_runner.hpp"
#include "xpk/base/json.hpp"

namespace xpk::test {

/// Answers the kubectl calls that a runner has no other reply for, from a list of objects. It only
/// stores them: nothing is validated, and no controller acts.
class FakeCluster {
 public:
  explicit FakeCluster(FakeRunner& runner);
  FakeCluster(const FakeCluster&) = delete;
  FakeCluster& operator=(const FakeCluster&) = delete;
  ~FakeCluster() = default;

  /// Stores an object, or merges it into the one of its kind and name.
  Json& put(const Json& object);
  Json& put_yaml(const std::string& text);
  /// Null if there is none.
  Json find(std::string_view kind, std::string_view name) const;
  Strings names(std::string_view kind) const;
  void erase(std::string_view plural, std::string_view name);

  /// Hears of each object that a call has stored.
  std::function<void(Json&)> on_write;

 private:
  process::Result answer(const process::Command& command);
  process::Result submit(const process::Command& command);
  process::Result get_path(const std::string& address) const;
  Json get_objects(const std::string& input) const;
  Json store(const std::string& input);
  Json list(std::string_view plural, const std::string& query) const;

  std::deque<Json> objects_;
};

}  // namespace xpk::test
