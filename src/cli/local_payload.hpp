#pragma once

#include "xpk/agent/payload.hpp"
#include "xpk/cli/session.hpp"
#include "xpk/image/build.hpp"
#include "xpk/local/site.hpp"

namespace xpk::cli {

void bind_use_image(Flags& flags, bool& uses_image);

/// Gives the pods of one submission what they run on, in a local cluster that runs them.
class PayloadBuilder {
 public:
  struct Request {
    std::string image;
    bool is_image_chosen = false;  ///< Whether the user named it.
    bool uses_image = false;
    std::optional<image::Build> scripts{};  ///< Its folder is copied to /app.
  };

  /// Nothing for any other kind of cluster. Adds to the session's problems.
  static std::unique_ptr<PayloadBuilder> make(Session& session, const access::Target& target,
                                              Request request);

  PayloadBuilder(Session& session, local::Site site, Request request);
  PayloadBuilder(const PayloadBuilder&) = delete;
  PayloadBuilder& operator=(const PayloadBuilder&) = delete;
  /// Removes the copy of the scripts, unless it has been handed over.
  ~PayloadBuilder();

  /// The annotation. It lacks the image's files until `prepare` has run.
  std::string text() const { return payload_.text(); }
  /// The steps of `prepare`, for a dry run or a preview.
  plan::Plan outline() const;
  /// Fetches the image and copies the scripts.
  void prepare();
  /// From now on the copy goes with the workload.
  void hand_over() { is_handed_over_ = true; }

 private:
  Path archive() const { return site_.agent_folder().apps() / payload_.archive; }
  void copy_scripts(const image::Build& scripts);

  Session& session_;
  local::Site site_;
  Request request_;
  agent::Payload payload_;
  bool is_handed_over_ = false;
};

}  // namespace xpk::cli
