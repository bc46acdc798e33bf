#include "xpk/gcloud/call.hpp"

#include <array>

#include "xpk/base/data.hpp"

namespace xpk::gcloud {
namespace {

using plan::ErrorKind;

constexpr std::string_view stockout_hint =
    "The zone is out of this hardware. Run the same command later, or choose another zone or "
    "another kind of capacity: `xpk capacity TYPE` ranks them, and --fallback-zones tries them in "
    "turn.";
constexpr std::string_view quota_hint =
    "Ask for more quota at https://console.cloud.google.com/iam-admin/quotas, or free some, then "
    "run the same command.";
constexpr std::string_view login_hint = "Log in with `gcloud auth login`.";

constexpr auto error_rules = std::to_array<plan::ErrorRule>({
    // It stops waiting after 20 to 60 minutes, and quotes the operation.
    {"] is still running", ErrorKind::other,
     "gcloud has stopped waiting, and GKE goes on. Run the same command again to finish."},

    {"unrecognized arguments", ErrorKind::other,
     "Unless that is a custom argument of yours, gcloud is too old: run `gcloud components "
     "update`."},
    {"incompatible operation", ErrorKind::busy},
    {"Please wait and try again once it is done", ErrorKind::busy},
    {"edited during the operation", ErrorKind::busy},
    {"concurrent policy changes", ErrorKind::busy},
    {"' is not ready", ErrorKind::busy},  // A network, while another of its parts is made.
    {"HTTPError 412", ErrorKind::busy},   // A bucket's policy changed between read and write.
    {"HTTPError 429", ErrorKind::rate_limited},
    {"code=429", ErrorKind::rate_limited},
    {"Quota exceeded for quota metric", ErrorKind::rate_limited},
    {"Rate Limit Exceeded", ErrorKind::rate_limited},
    {"GCE_STOCKOUT", ErrorKind::stock_out, stockout_hint},
    {"lack of capacity", ErrorKind::stock_out, stockout_hint},
    {"created asynchronously", ErrorKind::stock_out, stockout_hint},
    {"RESOURCE_POOL_EXHAUSTED", ErrorKind::stock_out, stockout_hint},
    {"resource pool exhausted", ErrorKind::stock_out, stockout_hint},
    {"Requested resource is exhausted", ErrorKind::stock_out, stockout_hint},
    {"does not have enough resources", ErrorKind::stock_out, stockout_hint},
    {"does not exist in zone", ErrorKind::stock_out,
     "`xpk capacity TYPE` names the zones that sell it."},
    {"QUOTA_EXCEEDED", ErrorKind::no_quota, quota_hint},
    {"Insufficient quota", ErrorKind::no_quota, quota_hint},
    {"Insufficient regional quota", ErrorKind::no_quota, quota_hint},
    {"' exceeded", ErrorKind::no_quota, quota_hint},  // "Quota 'CPUS' exceeded".
    {"is incorrect for the requested resources", ErrorKind::other,
     "The reservation needs the other value of --host-maintenance-interval."},
    {"gcloud auth login", ErrorKind::unauthenticated},
    {"code=401", ErrorKind::unauthenticated, login_hint},
    {"invalid authentication credentials", ErrorKind::unauthenticated, login_hint},
    {"code=403", ErrorKind::denied},
    {"' permission for", ErrorKind::denied},
    {"does not have permission", ErrorKind::denied},
    {"PERMISSION_DENIED", ErrorKind::denied},
    {"HTTPError 403", ErrorKind::denied},
    {"code=404", ErrorKind::not_found},
    {"HTTPError 404", ErrorKind::not_found},
    {" not found: 404", ErrorKind::not_found},
    {"' was not found", ErrorKind::not_found},
    {"NOT_FOUND", ErrorKind::not_found},
    {"matched no objects", ErrorKind::not_found},
    {"ALREADY_EXISTS", ErrorKind::already_exists},
    {"Already exists", ErrorKind::already_exists},
    {"' already exists", ErrorKind::already_exists},
    {"HTTPError 50", ErrorKind::unavailable},
    {"code=500", ErrorKind::unavailable},
    {"code=502", ErrorKind::unavailable},
    {"code=503", ErrorKind::unavailable},
    {"code=504", ErrorKind::unavailable},
    {"currently unavailable", ErrorKind::unavailable},
    {"Internal error", ErrorKind::unavailable},
    {"ConnectionError", ErrorKind::unreachable},
    {"ReadTimeout", ErrorKind::unreachable},
    {"network connectivity issues", ErrorKind::unreachable},
    {"[beta]", ErrorKind::other, "Install that component with `gcloud components install beta`."},
});

/// gcloud writes notes and progress first, and then "ERROR: (gcloud.the.command) what happened".
std::string complaint_of_gcloud(std::string_view err) {
  for (const std::string_view lead_in : {"ERROR: ", "finished with error: "}) {
    if (const std::size_t found = err.find(lead_in); found != std::string_view::npos) {
      err.remove_prefix(found + lead_in.size());
    }
  }
  if (err.starts_with("(gcloud")) err.remove_prefix(err.find(')') + 1);
  return std::string(err);
}

constexpr plan::Program program = {
    .install_hint = "Install the Google Cloud CLI: https://cloud.google.com/sdk/docs/install",
    .complaint = complaint_of_gcloud,
    .rules = error_rules,
};

bool needs_beta(const std::string& flag) {
  static const Strings beta_flags = data::json("gcloud.yaml").at("beta_flags");
  return has(beta_flags, split(flag, '=').front());
}

}  // namespace

plan::Run query(const Strings& command, const std::string& project, const Strings& flags) {
  process::Argv argv = {"gcloud"};
  if (std::ranges::any_of(flags, needs_beta)) argv.emplace_back("beta");
  append(argv, command);
  if (!project.empty()) argv.push_back("--project=" + project);
  if (std::ranges::none_of(flags, [](auto& flag) { return flag.starts_with("--format="); })) {
    argv.emplace_back("--format=json");
  }
  argv.emplace_back("--quiet");
  append(argv, flags);
  return {.argv = std::move(argv),
          .program = &program,
          .retry = plan::Retry::always,
          .deadline = std::chrono::minutes(3)};
}

plan::Run change(const Strings& command, const std::string& project, const Strings& flags) {
  plan::Run run = query(command, project, flags);
  run.goes_on = true;
  if (!has(flags, "--async")) run.deadline = std::chrono::hours(2);
  return run;
}

void set_properties(Environment& environment) {
  auto& variables = environment.variables;
  variables["CLOUDSDK_CORE_USER_OUTPUT_ENABLED"] = "true";
  variables["CLOUDSDK_CORE_VERBOSITY"] = "warning";  // Only a warning tells of a partial listing.
  variables["CLOUDSDK_CORE_CONSOLE_LOG_FORMAT"] = "standard";
  variables["CLOUDSDK_CORE_SHOW_STRUCTURED_LOGS"] = "never";
  // Else a listing of subnets or routers that fails prints "[]" and exits with 0.
  variables["CLOUDSDK_COMPUTE_ALLOW_PARTIAL_ERROR"] = "false";
}

bool tells_of_no_capacity(const std::string& message) {
  return plan::lacks_capacity(
      plan::diagnose(plan::Run{.argv = {}, .program = &program}, message).kind);
}

Json reply_of(const plan::Outcome& outcome) { return parse_reply(outcome.out, "gcloud"); }

Json list_of(const plan::Outcome& outcome) {
  Json reply = reply_of(outcome);
  const auto has_name = [](const Json& item) { return at(item, "/name").is_string(); };
  if (reply.is_array() && std::ranges::all_of(reply, has_name)) return reply;
  refuse_reply(outcome.out, "gcloud", "with a list");
}

Defaults read_defaults(plan::Executor& executor) {
  const Json reply = reply_of(executor.read({.title = "Read gcloud's default project and zone",
                                             .action = query({"config", "list"}, "")}));
  return {.project = text_at(reply, "/core/project"), .zone = text_at(reply, "/compute/zone")};
}

}  // namespace xpk::gcloud
