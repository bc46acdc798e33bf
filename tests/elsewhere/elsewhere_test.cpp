// Whole command lines, with the platform that macOS gets.

#include "flow/stage.hpp"
#include "xpk/app/app.hpp"

namespace xpk::app {
namespace {

using namespace test;

using argv::ExitCode;

struct Elsewhere : Stage {
  ExitCode type(std::string_view line, process::Runner* programs) {
    const std::vector<std::string_view> words = split(line, ' ');
    terminal.errors.clear();
    return app::run({words.begin(), words.end()}, environment, terminal, programs);
  }
};

TEST_F(Elsewhere, ALocalClusterSaysWhatItNeedsAndMakesNothing) {
  for (const char* line :
       {"cluster create --local --cluster=demo --tpu-type=v5p-8", "cluster list --local",
        "workload list --local --cluster=demo", "doctor --local", "try --tpu-type=v5p-8 -- true"}) {
    EXPECT_EQ(type(line, &runner), ExitCode::failure) << line;
    EXPECT_THAT(terminal.errors, HasSubstr("a local cluster needs Linux")) << line;
  }
  EXPECT_TRUE(std::filesystem::is_empty(home.path()));
}

TEST_F(Elsewhere, RealProgramsRun) {
  make_private_folder(home.path() / ".kube");
  write_file(home.path() / ".kube/config", "contexts: [{name: mine}]");
  write_file(home.path() / "kubectl", "#!/bin/sh\necho '{\"items\": []}'\n", 0755);
  environment.variables["PATH"] = home.path();
  EXPECT_EQ(type("workload list --context=mine --output=json", nullptr), ExitCode::success)
      << terminal.errors;
  EXPECT_EQ(terminal.output, "[]\n");
}

TEST_F(Elsewhere, TheDoctorAsksForNoProgramOfALocalCluster) {
  environment.variables["PATH"] = home.path();
  type("doctor", nullptr);
  EXPECT_THAT(terminal.output, testing::AllOf(HasSubstr("kubectl"), Not(HasSubstr("etcd"))));
}

}  // namespace
}  // namespace xpk::app
