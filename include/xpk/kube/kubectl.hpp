#pragma once

#include <span>
#include <string>
#include <vector>

#include "xpk/plan/executor.hpp"

/// Calls to kubectl. Each takes a Context, so none can fall back on the current one.
namespace xpk::kube {

struct Context {
  std::string name;
  /// It may be out of date, so a failure to connect is reported at once and not retried.
  bool on_trial = false;
  Path kubeconfig{};  ///< Empty for the user's own.
};

/// `kubectl --context=CONTEXT ARGUMENTS`, for something that is safe to repeat.
plan::Run kubectl(const Context& context, const Strings& arguments);

/// GETs an API path. `what` completes "Read ...". Does not answer if there is no such path.
plan::Step get_path(const Context& context, const std::string& what, const std::string& path);
/// Reads those of `objects` that exist, in one call. Only their kinds and names matter.
plan::Step get_objects(const Context& context, const std::string& what,
                       const std::vector<Json>& objects);

/// Lists one node that has the labels of `selector`, which may be empty.
plan::Step get_a_node(const Context& context, const std::string& selector);

/// Prints the keys of a Secret, one a line, and none of its values.
plan::Step get_secret_keys(const Context& context, const std::string& space,
                           const std::string& name);
/// The read, for something that a user who may not see it can do without.
plan::Step if_permitted(plan::Step read);

/// Creates or updates small objects. What an earlier apply set and this one does not is removed.
plan::Run apply(const Context& context, std::vector<Json> objects);
/// Applies a release's manifest, from a URL or a file.
plan::Run apply_release(const Context& context, const std::string& location);
/// Fails if the object exists.
plan::Run create(const Context& context, Json object);
/// Has the API server judge the object, and store nothing.
plan::Run validate(const Context& context, Json object);

/// Merges `changes` strategically into the object of a built-in kind that `identity` names.
plan::Run patch(const Context& context, const Json& identity, const Json& changes);

/// Deletes without waiting. `selection` is names or a selector. What is already gone is no error.
plan::Run remove(const Context& context, const std::string& resource, const std::string& space,
                 const Strings& selection);
/// The same for objects of any kinds. Only their kinds and names matter.
plan::Run remove_objects(const Context& context, std::span<const Json> objects);

/// In the foreground, an object stays, marked as deleted, until all that it owns is gone.
enum class Propagation : std::uint8_t { foreground, background };

/// Deletes the object at an API path if it still has this uid.
plan::Run remove_exactly(const Context& context, const std::string& path, const std::string& uid,
                         Propagation propagation = Propagation::foreground);
/// Waits until the object of that name is gone or has another uid.
plan::Wait await_removal(const Context& context, const std::string& resource,
                         const std::string& space, const std::string& name, const std::string& uid,
                         std::chrono::seconds deadline);

/// The calls that act on a Deployment.
struct Deployment {
  std::string space;
  std::string name;

  /// Its kind and name, for `get_objects`.
  Json identity() const;

  plan::Run scale(const Context& context, int replicas) const;
  plan::Run await_rollout(const Context& context, std::chrono::seconds deadline) const;
};

/// Makes `context` the current one, with the default namespace.
plan::Plan make_current(const Context& context, bool reset_namespace);

}  // namespace xpk::kube
