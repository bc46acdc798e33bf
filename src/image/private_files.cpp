#include "xpk/image/private_files.hpp"

#include <array>

namespace xpk::image {
namespace {

constexpr auto private_endings = std::to_array<std::string_view>({"/.git",
                                                                  "/.git-credentials",
                                                                  "/.ssh",
                                                                  "/.gnupg",
                                                                  "/.netrc",
                                                                  "/_netrc",
                                                                  "/.pypirc",
                                                                  "/.npmrc",
                                                                  "/.pgpass",
                                                                  "/.vault-token",
                                                                  "/.aws",
                                                                  "/.azure",
                                                                  "/.kube",
                                                                  "/.config/gcloud",
                                                                  "/.gsutil",
                                                                  "/.boto",
                                                                  "/.s3cfg",
                                                                  "/.docker/config.json",
                                                                  "/huggingface/token",
                                                                  "/.huggingface",
                                                                  "/id_rsa",
                                                                  "/id_dsa",
                                                                  "/id_ecdsa",
                                                                  "/id_ed25519",
                                                                  ".p12",
                                                                  ".pfx",
                                                                  ".ppk"});

/// Whether `folder` is in a repository that has a .gitignore at it or above it. Nothing outside
/// one.
std::optional<bool> has_git_rules(const Path& folder) {
  bool has_rules = false;
  std::error_code error;
  for (Path above = folder;; above = above.parent_path()) {
    has_rules = has_rules || std::filesystem::exists(above / ".gitignore", error);
    if (std::filesystem::exists(above / ".git", error)) return has_rules;
    if (above == above.parent_path()) return std::nullopt;
  }
}

}  // namespace

bool has_a_private_name(std::string_view path) {
  const std::string plain = "/" + lower(path);
  return std::string_view(plain).substr(plain.rfind('/')).starts_with("/.env") ||
         std::ranges::any_of(private_endings, [&](auto ending) { return plain.ends_with(ending); });
}

bool is_a_key(std::string_view content) {
  if (content.starts_with("\xef\xbb\xbf")) content.remove_prefix(3);
  content = trim(content);
  // Only how a file starts tells a key from a program that has those words in it.
  if (content.starts_with("-----BEGIN ") || content.starts_with("Bag Attributes"))
    return contains(content, "PRIVATE KEY");
  return content.starts_with('{') &&
         ((contains(content, R"("private_key")") && contains(content, R"("service_account")")) ||
          (contains(content, R"("refresh_token")") && contains(content, R"("client_secret")")));
}

bool is_in_a_repository(const Path& folder) { return has_git_rules(folder).has_value(); }

Strings ignored_by_git(plan::Executor& executor, const Path& folder) {
  const std::optional<bool> has_rules = has_git_rules(folder);
  if (!has_rules) return {};
  const auto ask = [&](const Strings& arguments) {
    plan::Run run = {.argv = {"git", "-C", folder}};
    append(run.argv, arguments);
    return executor
        .attempt(plan::Plan({{"Ask git what it ignores", run}}), plan::Progress::Style::quiet)
        .front();
  };
  const plan::Outcome reply =
      ask({"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"});
  // git fails to list a folder that lies within an ignored one.
  if (!reply.answered() && *has_rules && !ask({"check-ignore", "--quiet", "."}).answered()) {
    throw Error(
        Fault::failure, "cannot tell what git ignores in " + folder.string(),
        reply.failure.cause + "\nMend that, or name what to leave out in a .dockerignore there.");
  }
  Strings paths;
  for (std::string_view path : split(reply.out, '\0')) {
    if (path.ends_with('/')) path.remove_suffix(1);
    if (!path.empty()) paths.emplace_back(path);
  }
  return has(paths, ".") ? Strings() : paths;
}

}  // namespace xpk::image
