#include "xpk/kube/kubectl.hpp"

#include <fmt/format.h>

#include "errors.hpp"
#include "xpk/base/yaml.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::kube {
namespace {

using plan::ErrorKind;

plan::Run with_objects(const Context& context, Strings arguments, std::vector<Json> objects) {
  arguments.emplace_back("--filename=-");
  plan::Run run = kubectl(context, arguments);
  run.objects = std::move(objects);
  return run;
}

std::vector<Json> identities_of(std::span<const Json> objects) {
  std::vector<Json> identities;
  identities.reserve(objects.size());
  for (const Json& item : objects)
    identities.push_back(
        object(item.at("apiVersion"), item.at("kind"), name_of(item), space_of(item)));
  return identities;
}

/// A call that waits by itself. Its own timeout comes first, because that says what it waited for.
plan::Run waiting(const Context& context, Strings arguments, std::chrono::seconds deadline) {
  arguments.push_back(fmt::format("--timeout={}s", deadline.count()));
  plan::Run run = kubectl(context, arguments);
  run.deadline += deadline;
  return run;
}

}  // namespace

plan::Run kubectl(const Context& context, const Strings& arguments) {
  if (context.name.empty()) throw std::logic_error("a kubectl call without a context");
  process::Argv argv = {"kubectl", "--context=" + context.name};
  if (!context.kubeconfig.empty()) argv.push_back("--kubeconfig=" + context.kubeconfig.string());
  append(argv, arguments);
  return {.argv = std::move(argv),
          .program = &program,
          .retry = context.on_trial ? plan::Retry::if_refused : plan::Retry::always,
          .deadline = std::chrono::seconds(context.on_trial ? 60 : 180)};
}

plan::Step get_path(const Context& context, const std::string& what, const std::string& path) {
  plan::Run run = kubectl(context, {"get", "--raw=" + path});
  run.tolerated = {ErrorKind::not_found};
  return {.title = "Read " + what, .action = std::move(run)};
}

plan::Step get_objects(const Context& context, const std::string& what,
                       const std::vector<Json>& objects) {
  return {.title = "Read " + what,
          .action = with_objects(context, {"get", "--ignore-not-found", "--output=json"},
                                 identities_of(objects))};
}

plan::Step get_a_node(const Context& context, const std::string& selector) {
  const std::string query = selector.empty() ? "" : "&labelSelector=" + url_encode(selector);
  return get_path(context, "a node", "/api/v1/nodes?limit=1" + query);
}

plan::Step get_secret_keys(const Context& context, const std::string& space,
                           const std::string& name) {
  plan::Run run = kubectl(
      context, {"get", "secret/" + name, "--namespace=" + space, "--ignore-not-found",
                R"(--output=go-template={{range $key, $_ := .data}}{{$key}}{{"\n"}}{{end}})"});
  return {.title = "Read the keys of Secret " + name, .action = std::move(run)};
}

plan::Step if_permitted(plan::Step read) {
  std::get<plan::Run>(read.action).tolerated.push_back(ErrorKind::denied);
  return read;
}

plan::Run apply(const Context& context, std::vector<Json> objects) {
  // Client-side, as upstream applies them: the server would keep fields that upstream had set.
  return with_objects(context, {"apply"}, std::move(objects));
}

plan::Run apply_release(const Context& context, const std::string& location) {
  // The CRDs are too large for the annotation that a client-side apply writes. The server checks
  // the fields of such an apply in any case, so kubectl need not fetch the schemas.
  plan::Run run = kubectl(
      context, {"apply", "--server-side", "--force-conflicts", "--validate=false", "-f", location});
  run.deadline = std::chrono::minutes(10);
  return run;
}

plan::Run create(const Context& context, Json object) {
  plan::Run run = with_objects(context, {"create"}, {std::move(object)});
  run.retry = plan::Retry::if_refused;
  return run;
}

plan::Run validate(const Context& context, Json object) {
  return with_objects(context, {"create", "--dry-run=server"}, {std::move(object)});
}

plan::Run patch(const Context& context, const Json& identity, const Json& changes) {
  Strings arguments = {"patch", lower(text_at(identity, "/kind")) + "/" + name_of(identity)};
  if (const std::string space = space_of(identity); !space.empty())
    arguments.push_back("--namespace=" + space);
  append(arguments, {"--type=strategic", "--patch=" + changes.dump()});
  return kubectl(context, arguments);
}

plan::Run remove(const Context& context, const std::string& resource, const std::string& space,
                 const Strings& selection) {
  Strings arguments = {"delete", resource, "--ignore-not-found", "--wait=false"};
  if (!space.empty()) arguments.push_back("--namespace=" + space);
  append(arguments, selection);
  return kubectl(context, arguments);
}

plan::Run remove_objects(const Context& context, std::span<const Json> objects) {
  plan::Run run = with_objects(context, {"delete", "--ignore-not-found", "--wait=false"}, {});
  run.input = to_yaml_stream(identities_of(objects));  // As `objects`, they would count as stored.
  return run;
}

plan::Run remove_exactly(const Context& context, const std::string& path, const std::string& uid,
                         Propagation propagation) {
  plan::Run run = kubectl(context, {"delete", "--raw=" + path, "--filename=-"});
  run.input = Json{
      {"propagationPolicy", propagation == Propagation::foreground ? "Foreground" : "Background"},
      {"preconditions",
       {{"uid",
         uid}}}}.dump();
  run.tolerated = {ErrorKind::not_found};
  return run;
}

plan::Wait await_removal(const Context& context, const std::string& resource,
                         const std::string& space, const std::string& name, const std::string& uid,
                         std::chrono::seconds deadline) {
  // `kubectl wait` would go on to wait for a new object that has taken the name.
  return {.probe = kubectl(
              context, {"get", resource + "/" + name, "--namespace=" + space, "--ignore-not-found",
                        "--output=jsonpath=there, with uid {.metadata.uid}"}),
          .busy_words = {uid},
          .deadline = deadline,
          .interval = std::chrono::seconds(1)};
}

Json Deployment::identity() const { return object("apps/v1", "Deployment", name, space); }

plan::Run Deployment::scale(const Context& context, int replicas) const {
  return kubectl(context, {"scale", "deployment/" + name, "--namespace=" + space,
                           fmt::format("--replicas={}", replicas)});
}

plan::Run Deployment::await_rollout(const Context& context, std::chrono::seconds deadline) const {
  return waiting(context, {"rollout", "status", "deployment/" + name, "--namespace=" + space},
                 deadline);
}

plan::Plan make_current(const Context& context, bool reset_namespace) {
  plan::Plan plan;
  const plan::StepId switched =
      plan.add({.title = "Make " + context.name + " the current context",
                .action = kubectl(context, {"config", "use-context", context.name})});
  if (reset_namespace) {
    plan.add(
        {.title = "Set the namespace of context " + context.name,
         .action = kubectl(context, {"config", "set-context", context.name, "--namespace=default"}),
         .after = {switched}});
  }
  return plan;
}

}  // namespace xpk::kube
