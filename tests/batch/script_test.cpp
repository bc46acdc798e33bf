#include <random>

#include "batch/examples.hpp"

namespace xpk::batch {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(Directives, HaveAllOfGetoptsSpellings) {
  for (const char* options : {"--nodes=2", "--nodes 2", "-N 2", "-N2", "-N=2", "--node=2",
                              "\t--nodes\t'2'", "--nodes=\"2\"  # it's two", "-N2#two",
                              "-J x -N 2 -c 1", "-N3 -N2", "--nodes=2-4", "--nodes\u00a02"}) {
    EXPECT_EQ(spec_of(options).layout.pods_at_once, 2) << options;
  }
}

TEST(Directives, KeepWhatIsQuotedAndExpandNothing) {
  EXPECT_EQ(spec_of(R"(-J "a #b 'c'")").title, "a #b 'c'");
  EXPECT_EQ(spec_of(R"(--job-name=$USER\ x=y)").title, "$USER x=y");
}

TEST(Directives, EndWithTheFirstCommand) {
  const Reading reading("#!/bin/bash\n\n  # words\n#SBATCH -N2\nset -e\n#SBATCH -N3 --bad\n");
  EXPECT_EQ(reading.spec.layout.pods_at_once, 2);
  EXPECT_EQ(reading.errors(), "");
  EXPECT_THAT(reading.notes(), HasSubstr("job.sh:6: "));
}

TEST(Directives, ThatSlurmTakesForCommentsAreCommentsAndThoseThatLookLiveGetANote) {
  const Reading reading(
      "##SBATCH -N2\n# SBATCH -N3\n #SBATCH -N4\n#sbatch -N5\n#sbatch runs this\ntrue");
  EXPECT_EQ(reading.spec.layout.pods_at_once, 1);
  EXPECT_THAT(reading.problems.notes(),
              ElementsAre(HasSubstr("job.sh:3: "), HasSubstr("job.sh:4: ")));
}

TEST(Directives, ThatAreWrongAreNamedByTheirLine) {
  for (const auto& [options, complaint] : std::map<std::string, std::string>{
           {"--nodez=2", "xpk does not support --nodez\nDid you mean --nodes?"},
           {"--mem-per=2", "--mem-per is ambiguous"},
           {"--nodes", "--nodes needs a value"},
           {"-J --nodes=2", "-J needs a value"},
           {"--requeue=yes", "--requeue takes no value"},
           {"-J 'open", "a quote is not closed"},
           {"-J two words", "'words' is not an option"},
           {"\u2013nodes 2", "'\u2013nodes' is not an option"},
           {"hetjob", "xpk has no heterogeneous jobs"},
           {"-N $COUNT", "-N cannot be '$COUNT'"}}) {
    EXPECT_THAT(errors_of(options), HasSubstr("job.sh:1: " + complaint));
  }
}

TEST(Directives, AroundAnIgnoredOneStillCount) {
  const Reading reading("#SBATCH -N2 -A lab --exclusive --ntasks-per-node 3\ntrue", {}, {},
                        /*is_lenient=*/true);
  EXPECT_EQ(reading.errors(), "");
  EXPECT_EQ(reading.spec.layout.tasks(), 6);
  EXPECT_THAT(reading.problems.notes(), ElementsAre(HasSubstr("-A"), HasSubstr("--exclusive")));
}

TEST(ScriptText, ChangesOnlyInItsLineEnds) {
  const Reading reading(
      "#!/usr/bin/env  bash -l \r\n#SBATCH -J x\r\nprintf 'a\rb' # sbatch, wait\r\n");
  EXPECT_EQ(reading.spec.script.text,
            "#!/usr/bin/env  bash -l \n#SBATCH -J x\nprintf 'a\rb' # sbatch, wait\n");
  EXPECT_THAT(reading.spec.script.interpreter, ElementsAre("/usr/bin/env", "bash -l"));
  EXPECT_EQ(reading.spec.title, "x");
  EXPECT_THAT(reading.notes(), HasSubstr("CRLF"));
}

TEST(ScriptText, ThatCannotRunIsRefused) {
  EXPECT_THAT(Reading(" \n").errors(), HasSubstr("is empty"));
  EXPECT_THAT(Reading("#!/bin/sh\rtrue\r").errors(), HasSubstr("job.sh:1: its lines end in CR"));
  EXPECT_THAT(Reading(std::string(most_script_bytes + 1, 'x')).errors(),
              HasSubstr("over the limit"));
}

TEST(SlurmPrograms, AreFoundWhereverACommandStarts) {
  for (const std::string line :
       {"squeue", "  squeue -u me", "a && squeue", "a | squeue", "x=$(squeue)",
        "echo \"at $(squeue -h) now\"", "echo `squeue`", "if ! squeue; then :; fi", "A=1 squeue",
        "(squeue)", "cat <<<x; squeue", "echo ${#x} $#; squeue", "f() { squeue; }",
        "case a in a) squeue;; esac"}) {
    EXPECT_THAT(Reading("echo \"it's\" \\\n 'a\"' # don't\n" + line).errors(),
                HasSubstr("job.sh:3: a job cannot run squeue"))
        << line;
  }
}

TEST(SlurmPrograms, AreNotWordsInCommentsStringsOrDocuments) {
  for (const char* text :
       {"# squeue; wait; srun -n1", "true # ; squeue", "echo squeue", "echo 'a\nsqueue'",
        "echo \"a\nsqueue (squeue)\"", "echo \\\n squeue", "cat <<-'END' >x\nsqueue\n\tEND\n",
        "squeue_all", "squeue=1", "x=(\nsqueue\n)", "case $1 in\nsqueue) :;; esac", "true > squeue",
        "wait", "scontrol show hostnames"}) {
    const Reading reading(text);
    EXPECT_EQ(reading.errors() + reading.notes(), "") << text;
  }
}

TEST(SlurmPrograms, AreSoughtInAnyTextToItsEnd) {
  std::mt19937 random(7);
  constexpr std::string_view pieces = "a \n\\'\"`$(()<<#=;-";
  for (int round = 0; round < 5000; ++round) {
    std::string text;
    for (auto length = random() % 24; length > 0; --length)
      text += pieces[random() % pieces.size()];
    for (const Call& call : calls_in(text))
      EXPECT_THAT(split(text, '\n').at(call.line - 1), HasSubstr(call.program)) << text;
  }
  EXPECT_THAT(calls_in(""), IsEmpty());
}

}  // namespace
}  // namespace xpk::batch
