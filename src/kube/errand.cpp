#include "xpk/kube/errand.hpp"

#include <array>
#include <map>

#include <fmt/format.h>

#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/resource.hpp"
#include "xpk/kube/workloads.hpp"

namespace xpk::kube {
namespace {

/// The arguments of a command. Each is taken as it is understood.
class Arguments {
 public:
  explicit Arguments(std::span<const std::string> words) : left_(words.begin(), words.end()) {}

  bool take(std::string_view word) { return std::erase(left_, word) > 0; }

  /// The value of `flag`, which ends in "=".
  std::string take_value(std::string_view flag) {
    const auto found =
        std::ranges::find_if(left_, [&](auto& word) { return word.starts_with(flag); });
    if (found == left_.end()) return "";
    std::string value = found->substr(flag.size());
    left_.erase(found);
    return value;
  }

  /// Empty if a flag comes next.
  std::string take_operand() {
    if (left_.empty() || left_.front().starts_with('-')) return "";
    return take_value("");
  }

  bool are_all_taken() const { return left_.empty(); }

 private:
  Strings left_;
};

/// The API path of the object's collection. Nothing for a kind that xpk seldom meets, or if the
/// namespace is left to the context.
std::optional<std::string> collection_of(const Json& object) {
  static constexpr auto in_a_namespace =
      std::to_array<std::string_view>({"ConfigMap", "DaemonSet", "Deployment", "Job", "JobSet",
                                       "LocalQueue", "PersistentVolumeClaim", "Pod", "Role",
                                       "RoleBinding", "Service", "ServiceAccount", "Workload"});
  static constexpr auto cluster_wide = std::to_array<std::string_view>(
      {"ClusterQueue", "ClusterRole", "ClusterRoleBinding", "CustomResourceDefinition", "Namespace",
       "PersistentVolume", "PriorityClass", "ResourceFlavor", "Storage",
       "ValidatingWebhookConfiguration"});
  const std::string kind = text_at(object, "/kind");
  const std::string version = text_at(object, "/apiVersion");
  const std::string space = space_of(object);
  if (space.empty() ? !has(cluster_wide, kind) : !has(in_a_namespace, kind)) return std::nullopt;
  const std::string plural = lower(kind) + (kind.ends_with('s') ? "es" : "s");
  return Resource{version, plural}.path(space);
}

/// An object of a resource such as "workloads.kueue.x-k8s.io", in the version that xpk prefers.
/// Null for others than JobSet's and Kueue's.
Json object_of(const std::string& resource, const std::string& name, const std::string& space) {
  if (resource == jobsets) return object(jobset_api, "JobSet", name, space);
  for (const char* kind : {"ClusterQueue", "LocalQueue", "ResourceFlavor", "Workload"}) {
    if (resource == fmt::format("{}s.{}", lower(kind), kueue_group))
      return object(fmt::format("{}/{}", kueue_group, kueue_versions.front()), kind, name, space);
  }
  return {};
}

/// Adds a request for each object. False if one has no known path.
bool ask_for_each(Errand& errand, const HttpRequest& pattern, const std::vector<Json>& objects) {
  errand.names_kinds = errand.ignores_absence = true;
  for (const Json& object : objects) {
    const std::optional<std::string> collection = collection_of(object);
    if (!collection || name_of(object).empty()) return false;
    errand.requests.emplace_back(pattern).path = *collection + "/" + url_encode(name_of(object));
  }
  return true;
}

std::vector<Json> objects_sent_by(const process::Command& command) {
  std::vector<Json> objects;
  for (const std::string_view line : lines(command.input))
    objects.push_back(Json::parse(line, nullptr, /*allow_exceptions=*/false));
  return objects;
}

bool understand_get(Errand& errand, Arguments& arguments, const process::Command& command) {
  if (!arguments.take("--output=json")) return false;
  if (const std::string resource = arguments.take_operand(); !resource.empty()) {
    errand.names_kinds = true;
    errand.output = Errand::Output::collection;
    const auto collection =
        collection_of(object_of(resource, "", arguments.take_value("--namespace=")));
    errand.requests = {{.path = collection.value_or("")}};
    return collection.has_value();
  }
  errand.output = Errand::Output::list;
  return arguments.take("--filename=-") && arguments.take("--ignore-not-found") &&
         ask_for_each(errand, {.path = ""}, objects_sent_by(command));
}

/// Only one object. Several would have to keep their order, and could be there in part.
bool understand_create(Errand& errand, Arguments& arguments, const process::Command& command) {
  if (!arguments.take("--filename=-") || lines(command.input).size() != 1) return false;
  const std::optional<std::string> collection = collection_of(objects_sent_by(command).front());
  if (!collection) return false;
  errand.names_kinds = true;
  errand.output = Errand::Output::nothing;
  if (arguments.take(names_and_uids)) errand.output = Errand::Output::name_and_uid;
  errand.requests = {
      {.method = "POST",
       .path = fmt::format("{}?fieldManager=kubectl-create&fieldValidation={}{}", *collection,
                           arguments.take("--validate=false") ? "Ignore" : "Strict",
                           arguments.take("--dry-run=server") ? "&dryRun=All" : ""),
       .body = command.input}};
  return true;
}

bool understand_delete(Errand& errand, Arguments& arguments) {
  const std::string resource = arguments.take_operand();
  if (!arguments.take("--ignore-not-found") || !arguments.take("--wait=false")) return false;
  const std::string space = arguments.take_value("--namespace=");

  std::vector<Json> objects;
  for (std::string name; !(name = arguments.take_operand()).empty();)
    objects.push_back(object_of(resource, name, space));
  errand.output = Errand::Output::nothing;
  return ask_for_each(
      errand, {.method = "DELETE", .path = "", .body = R"({"propagationPolicy":"Background"})"},
      objects);
}

bool understand(Errand& errand, Arguments& arguments, const process::Command& command) {
  static const std::map<std::string, std::string_view> methods = {
      {"get", "GET"}, {"create", "POST"}, {"delete", "DELETE"}};
  const std::string verb = arguments.take_operand();
  if (!methods.contains(verb)) return false;
  if (std::string path = arguments.take_value("--raw="); !path.empty()) {
    errand.requests = {{.method = methods.at(verb),
                        .path = std::move(path),
                        .body = arguments.take("--filename=-") ? command.input : ""}};
    return true;
  }
  if (verb == "get") return understand_get(errand, arguments, command);
  return verb == "create" ? understand_create(errand, arguments, command)
                          : understand_delete(errand, arguments);
}

bool fits_a_request_line(const HttpRequest& request) {
  return request.path.starts_with('/') &&
         std::ranges::all_of(request.path, [](char c) { return c > ' ' && c <= '~' && c != '#'; });
}

/// The line in which kubectl would tell of a refusal. `status` is the body as JSON.
std::string complaint_about(const HttpReply& reply, const Json& status) {
  static const std::map<int, std::string> reasons = {
      {400, "BadRequest"},      {403, "Forbidden"},          {404, "NotFound"},
      {429, "TooManyRequests"}, {503, "ServiceUnavailable"}, {504, "Timeout"}};
  const bool is_a_status = text_at(status, "/kind") == "Status";
  const std::string message =
      is_a_status ? text_at(status, "/message") : std::string(trim(reply.body));
  if (reply.status == 0) return "Unable to connect to the server: the connection was lost";
  if (reply.status == 401) return "error: You must be logged in to the server (" + message + ")";
  // That is how the proxy passes on its own failures.
  if (reply.status == 500 && !is_a_status) return "Unable to connect to the server: " + message;
  std::string reason = text_at(status, "/reason");
  if (!is_a_status)
    reason = reasons.contains(reply.status) ? reasons.at(reply.status) : "InternalError";
  return reason.empty() ? "Error from server: " + message
                        : fmt::format("Error from server ({}): {}", reason, message);
}

std::string printed(Errand::Output output, std::vector<std::string> bodies) {
  if (bodies.empty() || output == Errand::Output::nothing) return "";
  if (output == Errand::Output::reply) return std::move(bodies.front());
  Json items = Json::array();
  for (const std::string& body : bodies)
    items.push_back(Json::parse(body, nullptr, /*allow_exceptions=*/false));
  if (output == Errand::Output::collection) items = at(items, "/0/items");
  if (!items.is_array() ||
      std::ranges::any_of(items, [](const Json& item) { return name_of(item).empty(); }))
    return Json(bodies).dump(-1, ' ', false,
                             Json::error_handler_t::replace);  // Every caller refuses that.
  for (Json& item : items) item["metadata"].erase("managedFields");
  if (output == Errand::Output::name_and_uid)
    return fmt::format("{} {}\n", name_of(items.front()), uid_of(items.front()));
  return Json{{"apiVersion", "v1"}, {"kind", "List"}, {"items", std::move(items)}}.dump();
}

}  // namespace

std::optional<Errand> Errand::of(const process::Command& command) {
  const process::Argv& argv = command.argv;
  if (argv.size() < 3 || argv[0] != "kubectl" || !argv[1].starts_with("--context=") ||
      command.wiring != process::Wiring::captured || !command.input_file.empty() ||
      !command.output_file.empty())
    return std::nullopt;
  const auto verb = argv.begin() + (argv[2].starts_with("--kubeconfig=") ? 3 : 2);
  Errand errand{.kubectl = {argv.begin(), verb}};
  Arguments arguments({verb, argv.end()});
  if (!understand(errand, arguments, command) || !arguments.are_all_taken() ||
      errand.requests.empty() || !std::ranges::all_of(errand.requests, fits_a_request_line))
    return std::nullopt;
  return errand;
}

std::optional<process::Result> Errand::result_of(std::span<HttpReply> replies) const {
  Strings bodies;
  Strings complaints;
  for (HttpReply& reply : replies) {
    if (reply.status / 100 == 2) {
      bodies.push_back(std::move(reply.body));
      continue;
    }
    const Json status = Json::parse(reply.body, nullptr, /*allow_exceptions=*/false);
    const bool is_absent = reply.status == 404 && !text_at(status, "/details/name").empty();
    if (is_absent && ignores_absence) continue;
    // kubectl knows in which versions a kind is served, and shows what a credential plugin says.
    if ((reply.status == 404 && !is_absent && names_kinds) ||
        (reply.status == 500 && reply.body.starts_with("getting credentials")))
      return std::nullopt;
    if (std::string complaint = complaint_about(reply, status); !has(complaints, complaint))
      complaints.push_back(std::move(complaint));
  }
  if (!complaints.empty()) return process::Result{.code = 1, .err = join(complaints, "\n") + "\n"};
  return process::Result{.out = printed(output, std::move(bodies))};
}

}  // namespace xpk::kube
