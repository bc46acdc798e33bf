#include "xpk/plan/run_log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <ctime>

#include <fmt/chrono.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>

#include "xpk/base/error.hpp"
#include "xpk/base/version.hpp"
#include "xpk/plan/secrets.hpp"

namespace xpk::plan {
namespace {

void remove_old_logs(const Path& folder) {
  constexpr std::size_t kept = 100;
  std::error_code ignored;  // Another xpk may be doing the same.
  std::vector<Path> logs;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (entry.path().extension() == ".log") logs.push_back(entry.path());
  }
  std::ranges::sort(logs, std::greater());
  for (std::size_t i = kept; i < logs.size(); ++i) std::filesystem::remove(logs[i], ignored);
}

std::string excerpt(std::string_view output) {
  constexpr std::size_t longest = 16384;
  if (output.size() <= longest) return std::string(trim(output));
  return fmt::format("{}... ({} bytes in all)", output.substr(0, longest), output.size());
}

}  // namespace

RunLog::RunLog(const Path& folder, const process::Argv& xpk_arguments) {
  make_private_folder(folder);
  const Path path =
      folder / fmt::format("{:%Y%m%d-%H%M%S}-{}.log", fmt::gmtime(std::time(nullptr)), ::getpid());
  // spdlog would make a file that others can read, and hand it on to children.
  const Descriptor created(::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  spdlog::file_event_handlers events;
  events.after_open = [](const spdlog::filename_t& /*name*/, std::FILE* file) {
    ::fcntl(::fileno(file), F_SETFD, FD_CLOEXEC);
  };
  try {
    logger_ = std::make_shared<spdlog::logger>(
        "xpk", std::make_shared<spdlog::sinks::basic_file_sink_st>(path, false, events));
  } catch (const spdlog::spdlog_ex& error) {
    throw Error(Fault::failure, error.what());
  }
  logger_->set_pattern("%H:%M:%S.%e %v");
  logger_->flush_on(spdlog::level::info);
  logger_->set_error_handler([](const std::string&) {});  // A full disk must not stop the run.
  path_ = path;
  write(fmt::format("xpk {}: {}", xpk_version(), masked_command(xpk_arguments)));
  remove_old_logs(folder);
}

void RunLog::started(process::ChildId id, const Run& run) {
  // Objects are only named: users' manifests are where their secrets are.
  Strings objects;
  for (const Json& object : run.objects) {
    objects.push_back(text_at(object, "/kind") + "/" + text_at(object, "/metadata/name"));
  }
  write(fmt::format("#{} $ {}{}", id, masked_command(run.argv),
                    objects.empty() ? "" : " < " + some_of(objects)));
}

void RunLog::finished(process::ChildId id, const process::Result& result) {
  static constexpr auto endings = std::to_array<std::string_view>(
      {"exit code", "killed by signal", "timed out, signal", "not started, errno"});
  write(fmt::format("#{} {} {}", id, endings.at(static_cast<int>(result.end)), result.code));
  if (!result.out.empty()) write(fmt::format("#{} stdout: {}", id, excerpt(result.out)));
  if (!result.err.empty()) write(fmt::format("#{} stderr: {}", id, excerpt(result.err)));
}

void RunLog::write(std::string_view text) {
  if (logger_) logger_->log(spdlog::level::info, printable(mask_secrets(text)));
}

}  // namespace xpk::plan
