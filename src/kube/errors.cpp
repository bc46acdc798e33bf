#include "errors.hpp"

#include <array>

namespace xpk::kube {
namespace {

using plan::ErrorKind;

constexpr auto error_rules = std::to_array<plan::ErrorRule>({
    // These quote the user's text, which could hold any of the fragments below.
    {"denied the request", ErrorKind::other},
    {"is invalid", ErrorKind::other},
    {"unable to listen on any of the requested ports", ErrorKind::other,
     "Choose another port here, as in 7007:6006."},

    {"cannot be handled as a JobSet: strict decoding", ErrorKind::other,
     "Unless a patch of yours added that field, the cluster's JobSet is too old for it. "
     "`xpk doctor` prints the command that upgrades it."},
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

}  // namespace

const plan::Program program = {
    .install_hint =
        "Install it with `gcloud components install kubectl`, or see "
        "https://kubernetes.io/docs/tasks/tools/",
    .complaint = complaint_of_kubectl,
    .rules = error_rules,
};

}  // namespace xpk::kube
