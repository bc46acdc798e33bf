#include "xpk/image/build.hpp"

#include <fmt/format.h>

#include "programs.hpp"
#include "xpk/gcloud/call.hpp"
#include "xpk/image/layer.hpp"
#include "xpk/image/reference.hpp"

namespace xpk::image {
namespace {

plan::Run uploading(plan::Run run) {
  run.deadline = std::chrono::hours(6);
  return run;
}

/// crane reads a list as a line of CSV.
std::string as_list_item(const std::string& text) {
  if (text.find_first_of(",\"\n") == std::string::npos) return text;
  return fmt::format(R"("{}")", replace_all(text, R"(")", R"("")"));
}

/// The start of the hash in "...sha256:HASH".
std::string short_hash(const std::string& digest) {
  return digest.substr(digest.rfind(':') + 1, 12);
}

std::string tag_of(const std::string& reference) { return "xpk-" + short_hash(reference); }

plan::Outcome try_to(plan::Executor& executor, plan::Step step) {
  return executor.attempt(plan::Plan({std::move(step)}), plan::Progress::Style::quiet).front();
}

void check_platform(const Build& build, const std::string& system, const std::string& processor) {
  const std::string platform = system + "/" + processor;
  if (processor.empty() || platform == build.platform) return;
  throw Error(Fault::failure,
              fmt::format("the base image {} is for {}, and the VMs are {}", build.base, platform,
                          build.platform),
              fmt::format("Build it with `docker build --platform {}`.", build.platform));
}

}  // namespace

Build make_build(Problems& problems, const BuildOptions& options) {
  Build build{.base = options.base.value_or(default_base), .folder = options.folder.value_or(".")};
  check_image(problems, "--base-docker-image", build.base);
  std::error_code error;
  if (!std::filesystem::is_directory(build.folder, error)) {
    problems.add(fmt::format("--script-dir cannot be '{}'", build.folder.string()),
                 error ? error.message() + "." : "It is not a directory.");
    return build;
  }
  build.folder = std::filesystem::canonical(build.folder);
  const Path ignore_file = build.folder / ".dockerignore";
  // A link that leads nowhere is an error, lest all that it was to hide be uploaded.
  if (!std::filesystem::exists(std::filesystem::symlink_status(ignore_file, error))) return build;
  try {
    build.rules = IgnoreRules::parse(problems, read_text_file(ignore_file), ignore_file.string());
  } catch (const Error& unreadable) {
    problems.add(unreadable);
  }
  return build;
}

plan::Step look_up_base(const Build& build) {
  return {.title = "Look up the base image " + build.base,
          .action = crane({"config", "--platform=" + build.platform, build.base})};
}

Base find_base(plan::Executor& executor, const Build& build) {
  const plan::Outcome remote = try_to(executor, look_up_base(build));
  if (remote.answered()) {
    const Json config = parse_reply(remote.out, "crane");
    check_platform(build, text_at(config, "/os"), text_at(config, "/architecture"));
    return {};
  }
  if (remote.failure.kind == plan::ErrorKind::missing_program) {
    throw Error(Fault::failure, "building an image needs crane, which is not on PATH",
                remote.failure.hint);
  }
  const plan::Outcome local =
      try_to(executor, {.title = "Ask Docker for " + build.base,
                        .action = docker({"image", "inspect", build.base})});
  if (!local.answered()) {
    throw Error(Fault::failure, "cannot find the base image " + build.base,
                fmt::format("Its registry: {}\nDocker: {}\n{}", remote.failure.cause,
                            local.failure.cause, remote.failure.hint));
  }
  const Json image = at(parse_reply(local.out, "docker"), "/0");
  check_platform(build, text_at(image, "/Os"), text_at(image, "/Architecture"));
  return {.docker_id = text_at(image, "/Id")};
}

plan::Plan plan_push(const Build& build, const Base& base, const Path& layer,
                     const std::string& name) {
  plan::Plan plan;
  plan::StepIds before;
  std::string source = build.base;
  if (!base.docker_id.empty()) {
    source = fmt::format("{}:base-{}", name, short_hash(base.docker_id));
    before = {plan.add({.title = fmt::format("Name Docker's {} {}", build.base, source),
                        .action = docker({"tag", base.docker_id, source})})};
    before = {plan.add({.title = "Push the base image " + source,
                        .action = uploading(docker({"push", "--quiet", source})),
                        .effect = plan::Effect::add,
                        .after = before})};
  }
  plan.add({.title = "Push the image " + name,
            .action = uploading(crane({"mutate", source, "--platform=" + build.platform,
                                       "--append=" + as_list_item(layer),
                                       fmt::format("--workdir={}", app_folder), "--repo=" + name})),
            .effect = plan::Effect::add,
            .after = before});
  return plan;
}

std::string push(plan::Executor& executor, const plan::Plan& plan) {
  std::string reference(trim(executor.run(plan).back().out));
  Problems problems;
  check_image(problems, "the pushed image", reference);
  if (!contains(reference, "@sha256:") || !problems.all().empty()) {
    throw Error(Fault::failure, "crane did not say which image it pushed",
                fmt::format("It printed '{}'.", one_line(reference.substr(0, 200))));
  }
  const std::string tagged = fmt::format("{}:{}", split(reference, '@').front(), tag_of(reference));
  const plan::Outcome digest =
      try_to(executor, {.title = "Look up " + tagged, .action = crane({"digest", tagged})});
  if (trim(digest.out) != split(reference, '@').back()) {
    executor.run(plan::Plan({tag_by_digest(reference)}), plan::Progress::Style::quiet);
  }
  return reference;
}

plan::Step tag_by_digest(const std::string& reference) {
  return {.title = "Tag the image", .action = crane({"tag", reference, tag_of(reference)})};
}

plan::Step look_up_hosted(const std::string& image, const std::string& project) {
  plan::Run run = gcloud::query({"container", "images", "describe", image}, project);
  run.retry = plan::Retry::if_refused;
  return {.title = "Look up the image " + image, .action = std::move(run)};
}

plan::Step ask_for_digest(const std::string& image) {
  plan::Run run = crane({"digest", image});
  plan::tolerate_all(run);
  run.deadline = std::chrono::seconds(5);
  return {.title = "Look up the digest of " + image, .action = std::move(run)};
}

std::string digest_in(const plan::Outcome& reply) {
  const std::string digest =
      reply.out.starts_with('{')
          ? text_at(Json::parse(reply.out, nullptr, /*allow_exceptions=*/false),
                    "/image_summary/digest")
          : std::string(trim(reply.out));
  return is_digest(digest) ? digest : "";
}

}  // namespace xpk::image
