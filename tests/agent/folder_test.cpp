#include "xpk/agent/folder.hpp"

#include "support/support.hpp"

namespace xpk::agent {
namespace {

TEST(PruneArchives, KeepsThoseInUseThoseJustMadeAndTheNewestThatFit) {
  const TemporaryFolder root;
  const Folder folder{root.path()};
  make_private_folder(folder.apps());
  for (const auto& [name, hours] :
       {std::pair("fresh", 0), {"recent", 2}, {"old", 3}, {"used", 4}}) {
    write_file(folder.apps() / name, "12345");
    last_write_time(folder.apps() / name,
                    std::filesystem::file_time_type::clock::now() - std::chrono::hours(hours));
  }
  const auto left = [&](std::uintmax_t most_bytes) {
    prune_archives(folder, {"used"}, most_bytes);
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(folder.apps()))
      names.insert(entry.path().filename());
    return names;
  };
  EXPECT_THAT(left(10), testing::ElementsAre("fresh", "recent", "used"));
  EXPECT_THAT(left(1), testing::ElementsAre("fresh", "used"));
}

}  // namespace
}  // namespace xpk::agent
