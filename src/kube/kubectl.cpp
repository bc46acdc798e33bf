#include "xpk/kube/kubectl.hpp"

#include <array>

#include <fmt/format.h>

#include "xpk/kube/objects.hpp"

namespace xpk::kube {
namespace {

using plan::ErrorKind;

constexpr auto error_rules = std::to_array<plan::ErrorRule>({
    // These quote the user's text, which could hold any of the fragments below.
    {"denied the request", ErrorKind::other},
    {"is invalid", ErrorKind::other},

    {"failed calling webhook", ErrorKind::not_ready},
    {"conversion webhook", ErrorKind::not_ready},
    {"no matches for kind", ErrorKind::not_ready},
    {"doesn't have a resource type", ErrorKind::unknown_kind},
    {"(NotFound)", ErrorKind::not_found},
    {"(AlreadyExists)", ErrorKind::already_exists},
    {"(Conflict)", ErrorKind::conflict},
    {"(Expired)", ErrorKind::expired},
    {"(Gone)", ErrorKind::expired},
    {"(Forbidden)", ErrorKind::denied},
    {"(TooManyRequests)", ErrorKind::rate_limited},
    {"gke-gcloud-auth-plugin not found", ErrorKind::missing_program,
     "Install it with `gcloud components install gke-gcloud-auth-plugin`."},
    {"getting credentials", ErrorKind::unauthenticated, "Log in with `gcloud auth login`."},
    {"You must be logged in", ErrorKind::unauthenticated},
    {"x509:", ErrorKind::unauthenticated},
    {"context was not found", ErrorKind::kubeconfig},
    {"error: context \"", ErrorKind::kubeconfig},
    {"error: cluster \"", ErrorKind::kubeconfig},
    {"no context exists", ErrorKind::kubeconfig},
    {"error loading config file", ErrorKind::kubeconfig},
    {".lock: file exists", ErrorKind::kubeconfig},
    {"(ServiceUnavailable)", ErrorKind::unavailable},
    {"(InternalError)", ErrorKind::unavailable},
    {"(ServerTimeout)", ErrorKind::unavailable},
    {"(Timeout)", ErrorKind::unavailable},
    {"etcdserver: leader changed", ErrorKind::unavailable},
    {"etcdserver: request timed out", ErrorKind::unavailable},
    {"status code=5", ErrorKind::unavailable},  // Of a manifest's download.
    {"Unable to connect to the server", ErrorKind::unreachable},
    {"was refused", ErrorKind::unreachable},
    {"connection refused", ErrorKind::unreachable},
    {"connection reset", ErrorKind::unreachable},
    {"connection lost", ErrorKind::unreachable},
    {"i/o timeout", ErrorKind::unreachable},
    {"no such host", ErrorKind::unreachable},
    {"TLS handshake timeout", ErrorKind::unreachable},
    {"EOF", ErrorKind::unreachable},
});

/// Leaves out the server's warnings and the client library's log ("E1225 18:51:16.123 ...").
std::string complaint_of_kubectl(std::string_view err) {
  Strings kept;
  for (const std::string_view line : lines(err)) {
    const bool is_log = line.size() > 5 && has(std::string_view("EWI"), line[0]) &&
                        parse_integer(line.substr(1, 4)) && line[5] == ' ';
    if (!is_log && !line.starts_with("Warning: ")) kept.emplace_back(line);
  }
  return kept.empty() ? std::string(err) : join(kept, "\n");
}

constexpr plan::Program program = {
    .install_hint =
        "Install it with `gcloud components install kubectl`, or see "
        "https://kubernetes.io/docs/tasks/tools/",
    .complaint = complaint_of_kubectl,
    .rules = error_rules,
};

plan::Run with_objects(const Context& context, Strings arguments, std::vector<Json> objects) {
  arguments.emplace_back("--filename=-");
  plan::Run run = kubectl(context, arguments);
  run.objects = std::move(objects);
  return run;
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
  std::vector<Json> identities;
  identities.reserve(objects.size());
  for (const Json& item : objects) {
    identities.push_back(object(item.at("apiVersion"), item.at("kind"), name_of(item),
                                text_at(item, "/metadata/namespace")));
  }
  return {.title = "Read " + what,
          .action = with_objects(context, {"get", "--ignore-not-found", "--output=json"},
                                 std::move(identities))};
}

std::vector<plan::Outcome> read_together(plan::Executor& executor,
                                         const std::vector<plan::Step>& reads) {
  const auto attempt = [&](std::vector<plan::Step> steps) {
    return executor.attempt(plan::Plan(std::move(steps)), plan::Progress::Style::quiet);
  };
  const auto names_objects = [](const plan::Step& read) {
    return !read.first_run()->objects.empty();
  };
  std::vector<plan::Step> parts;
  std::vector<plan::Step> others;
  std::ranges::partition_copy(reads, std::back_inserter(parts), std::back_inserter(others),
                              names_objects);
  if (parts.size() < 2) return attempt(reads);

  auto& all = std::get<plan::Run>(others.emplace_back(parts.front()).action);
  all.tolerated = {ErrorKind::denied, ErrorKind::not_ready};
  for (const plan::Step& part : std::span(parts).subspan(1))
    append(all.objects, part.first_run()->objects);
  std::vector<plan::Outcome> replies = attempt(std::move(others));
  const plan::Outcome& joint = replies.back();
  std::vector<plan::Outcome> shares = joint.status == plan::Outcome::Status::tolerated
                                          ? attempt(parts)
                                          : std::vector(parts.size(), joint);
  for (std::size_t index = 0; joint.answered() && index < parts.size(); ++index) {
    std::vector<Json> share = objects_of(joint);
    std::erase_if(share, [&](const Json& found) {
      return find_object(parts[index].first_run()->objects, found).is_null();
    });
    shares[index].out = Json{{"items", share}}.dump();
  }

  std::vector<plan::Outcome> outcomes;
  outcomes.reserve(reads.size());
  auto share = shares.begin();
  auto reply = replies.begin();
  for (const plan::Step& read : reads)
    outcomes.push_back(std::move(names_objects(read) ? *share++ : *reply++));
  return outcomes;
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

Json reply_of(const plan::Outcome& outcome) {
  return outcome.answered() ? parse_reply(outcome.out, "kubectl") : Json();
}

std::vector<Json> objects_of(const plan::Outcome& outcome) {
  if (trim(outcome.out).empty()) return {};
  Json reply = reply_of(outcome);
  if (at(reply, "/items").is_array()) return std::move(reply["items"].get_ref<Json::array_t&>());
  if (name_of(reply).empty()) refuse_reply(outcome.out, "kubectl", "with objects");
  return std::vector<Json>(1, reply);
}

plan::Run apply(const Context& context, std::vector<Json> objects) {
  // Client-side, as upstream applies them: the server would keep fields that upstream had set.
  return with_objects(context, {"apply"}, std::move(objects));
}

plan::Run apply_release(const Context& context, const std::string& location) {
  // The CRDs are too large for the annotation that a client-side apply writes.
  plan::Run run = kubectl(context, {"apply", "--server-side", "--force-conflicts", "-f", location});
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
  if (const std::string space = text_at(identity, "/metadata/namespace"); !space.empty())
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

plan::Run remove_exactly(const Context& context, const std::string& path, const std::string& uid) {
  plan::Run run = kubectl(context, {"delete", "--raw=" + path, "--filename=-"});
  run.input = Json{{"propagationPolicy", "Foreground"}, {"preconditions", {{"uid", uid}}}}.dump();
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
