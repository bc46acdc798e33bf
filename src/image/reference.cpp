#include "xpk/image/reference.hpp"

#include <cctype>

#include <fmt/format.h>

#include "xpk/base/text.hpp"

namespace xpk::image {
namespace {

bool is_lower_or_digit(unsigned char c) { return std::islower(c) != 0 || std::isdigit(c) != 0; }

/// Whether `text` has something, and only letters, digits and `others`.
bool is_made_of(std::string_view text, std::string_view others) {
  return !text.empty() && std::ranges::all_of(text, [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || has(others, c);
  });
}

bool is_host(std::string_view text) {
  return (has(text, '.') || has(text, ':') || text == "localhost") && is_made_of(text, ".:-[]") &&
         !text.starts_with('-') && !text.starts_with('.') && !text.ends_with(':');
}

bool is_image_path(std::string_view path) {
  return std::ranges::all_of(split(path, '/'), [](std::string_view part) {
    return is_made_of(part, "._-") && part == lower(part) && is_lower_or_digit(part.front()) &&
           is_lower_or_digit(part.back());
  });
}

/// Takes what follows `mark` off the end of `name`, and judges it.
bool cut_suffix(std::string_view& name, char mark, std::string_view others) {
  const std::size_t found = name.find(mark);
  if (found == std::string_view::npos) return true;
  const std::string_view suffix = name.substr(found + 1);
  name = name.substr(0, found);
  return is_made_of(suffix, others);
}

}  // namespace

std::string registry_of(std::string_view image) {
  const std::string_view first = split(image, '/').front();
  return has(image, '/') && is_host(first) ? std::string(first) : "";
}

bool is_google_hosted(std::string_view image) {
  const std::string host = lower(registry_of(image));
  return host == "gcr.io" || host.ends_with(".gcr.io") || host.ends_with("-docker.pkg.dev");
}

void check_image(Problems& problems, std::string_view source, std::string_view image) {
  const std::string host = registry_of(image);
  std::string_view name = image.substr(host.empty() ? 0 : host.size() + 1);
  if (cut_suffix(name, '@', ":") && cut_suffix(name, ':', "._-") && is_image_path(name)) return;
  problems.add(fmt::format("{} cannot be '{}'", source, image),
               "Give an image, such as us-docker.pkg.dev/my-project/images/trainer:v1.");
}

void check_repository(Problems& problems, std::string_view source, std::string_view repository) {
  const std::string image = runner_image(repository, "someone");
  const std::string host = registry_of(image);
  if (!host.empty() && is_image_path(image.substr(host.size() + 1))) return;
  problems.add(
      fmt::format("{} cannot be '{}'", source, repository),
      "Give a host and a path in lower case, such as us-docker.pkg.dev/my-project/images.");
}

std::string default_repository(std::string_view project) {
  return "gcr.io/" + replace_all(project, ":", "/");  // As in example.com:my-project.
}

std::string runner_image(std::string_view repository, std::string_view user) {
  if (repository.ends_with('/')) repository.remove_suffix(1);
  std::string name;
  for (const char c : lower(user)) {
    if (is_lower_or_digit(c)) {
      name.push_back(c);
    } else if (!name.empty() && !name.ends_with('-')) {
      name.push_back('-');
    }
  }
  if (name.ends_with('-')) name.pop_back();
  return fmt::format("{}/{}-runner", repository, name.empty() ? "unknown" : name);
}

bool is_digest(std::string_view text) {
  constexpr std::string_view start = "sha256:";
  return text.starts_with(start) && text.size() > start.size() &&
         text.find_first_not_of("0123456789abcdef", start.size()) == std::string_view::npos;
}

std::string pinned(std::string_view image, std::string_view digest) {
  return fmt::format("{}@{}", split(image, '@').front(), digest);
}

}  // namespace xpk::image
