#pragma once

#include <string>
#include <string_view>

#include "xpk/base/error.hpp"

/// The names of images, and of the places that hold them.
namespace xpk::image {

/// The host that `image` names, with its port. Empty for a name that means Docker Hub.
std::string registry_of(std::string_view image);

/// Whether it is in Artifact Registry, under a name of its own or one of gcr.io.
bool is_google_hosted(std::string_view image);

/// Accepts [HOST/]PATH[:TAG][@DIGEST].
void check_image(Problems& problems, std::string_view source, std::string_view image);

/// Accepts HOST[/PATH].
void check_repository(Problems& problems, std::string_view source, std::string_view repository);

/// The repository of a project that has chosen none.
std::string default_repository(std::string_view project);

/// The name, without a tag, of the images that `user` builds.
std::string runner_image(std::string_view repository, std::string_view user);

/// Whether it is "sha256:" and a hash.
bool is_digest(std::string_view text);

/// IMAGE@DIGEST, in place of any digest that it has.
std::string pinned(std::string_view image, std::string_view digest);

}  // namespace xpk::image
