#include "xpk/image/root.hpp"

#include <sys/utsname.h>

#include <fmt/format.h>

#include "programs.hpp"
#include "xpk/image/layer.hpp"
#include "xpk/image/reference.hpp"

namespace xpk::image {
namespace {

std::string own_platform() {
  utsname system{};
  ::uname(&system);
  const std::string_view machine = static_cast<const char*>(system.machine);
  return "linux/" + replace_all(replace_all(machine, "x86_64", "amd64"), "aarch64", "arm64");
}

plan::Step ask_crane(const std::string& title, const char* verb, const std::string& image) {
  return {.title = title + " " + image,
          .action = crane({verb, "--platform=" + own_platform(), image})};
}

plan::Step get_digest(const std::string& image) {
  return ask_crane("Look up the image", "digest", image);
}

plan::Step get_config(const std::string& image) {
  return ask_crane("Read the settings of", "config", image);
}

plan::Step get_files(const std::string& image, const Path& tar_file) {
  plan::Step step = ask_crane("Fetch", "export", image);
  auto& run = std::get<plan::Run>(step.action);
  run.argv.push_back(tar_file);
  run.deadline = std::chrono::hours(6);
  return step;
}

std::string digest_of(plan::Executor& executor, const std::string& image) {
  const std::string digest = has(image, '@')
                                 ? std::string(split(image, '@').back())
                                 : std::string(trim(executor.read(get_digest(image)).out));
  if (!is_digest(digest)) refuse_reply(digest, "crane", "with a digest");
  return digest;
}

/// The folder appears whole or not at all.
void download(plan::Executor& executor, const std::string& image, const Path& folder) {
  const Path draft = folder.string() + ".part";
  remove_folder(draft);
  try {
    std::filesystem::create_directories(draft / "files");
    const std::string settings = executor.read(get_config(image)).out;
    const Json config = parse_reply(settings, "crane");
    const std::string platform = text_at(config, "/os") + "/" + text_at(config, "/architecture");
    if (!platform.ends_with('/') && platform != own_platform()) {
      throw Error(Fault::failure,
                  fmt::format("the image {} is for {}, and this machine is {}", image, platform,
                              own_platform()),
                  "Leave --use-image out, and the pods run your own programs.");
    }
    write_file(draft / "config.json", settings);
    executor.run(plan::Plan({get_files(image, draft / "files.tar")}));
    unpack(draft / "files.tar", draft / "files");
    std::filesystem::remove(draft / "files.tar");
    std::filesystem::rename(draft, folder);
  } catch (...) {
    remove_folder(draft);
    throw;
  }
}

}  // namespace

Root fetch_root(plan::Executor& executor, const std::string& image, const Path& cache) {
  const std::string digest = digest_of(executor, image);
  const Path folder = cache / replace_all(digest, ":", "-");
  make_private_folder(cache);
  {
    const Descriptor lock = lock_file(folder.string() + ".lock");
    if (!std::filesystem::exists(folder)) download(executor, pinned(image, digest), folder);
  }
  const Json config = parse_reply(read_file(folder / "config.json"), "crane");
  Root root{.files = folder / "files",
            .reference = pinned(image, digest),
            .folder = text_at(config, "/config/WorkingDir")};
  for (const Json& entry : at(config, "/config/Env")) {
    const std::string text = text_at(entry, "");
    if (const std::size_t sign = text.find('='); sign != std::string::npos)
      root.variables[text.substr(0, sign)] = text.substr(sign + 1);
  }
  return root;
}

plan::Plan outline_fetch(const std::string& image) {
  const std::string exact = pinned(image, "<DIGEST>");
  return plan::Plan({get_digest(image)})
      .then(plan::Plan({get_config(exact)}))
      .then(plan::Plan({get_files(exact, "<FILES>")}));
}

}  // namespace xpk::image
