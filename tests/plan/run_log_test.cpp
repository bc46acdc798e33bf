#include <random>

#include "steps.hpp"
#include "xpk/plan/secrets.hpp"

namespace xpk::plan {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

TEST(MaskSecrets, HidesValuesByTheirNameOrTheirLook) {
  const std::map<std::string, std::string> cases = {
      {"--env HF_TOKEN=abc --x=1", "--env HF_TOKEN=*** --x=1"},
      {"DB_PASSWORD='a b' next", "DB_PASSWORD='***' next"},
      {R"({"access_token": "a\"b", "n": 1})", R"({"access_token": "***", "n": 1})"},
      {R"({"name":"WANDB_API_KEY","value":"abc"})", R"({"name":"WANDB_API_KEY","value":"***"})"},
      {R"({\"name\":\"MY_SECRET\",\"value\":\"abc\"})",
       R"({\"name\":\"MY_SECRET\",\"value\":\"***\"})"},
      {"client-key-data: abc\nnext", "client-key-data: ***\nnext"},
      {"Authorization: Bearer abc", "Authorization: Bearer ***"},
      {"sent Bearer abc", "sent Bearer ***"},
      {"got ya29.0123456789abcdefghij here", "got *** here"},
      {"https://me:abc@example.com/x", "https://me:***@example.com/x"},
      {"-----BEGIN PRIVATE KEY-----\nabc\n-----END PRIVATE KEY-----\nnext",
       "-----BEGIN PRIVATE KEY-----***-----END PRIVATE KEY-----\nnext"},
  };
  for (const auto& [text, masked] : cases) EXPECT_EQ(mask_secrets(text), masked);
}

TEST(MaskSecrets, LeavesOrdinaryTextAlone) {
  for (const char* text : {"gcloud container clusters get-credentials demo", "max_tokens=5",
                           "https://example.com:443/a@b", R"({"key":"google.com/tpu"})"}) {
    EXPECT_EQ(mask_secrets(text), text);
  }
}

TEST(MaskSecrets, HidesAllOfAValueInACommandWhateverItsQuotes) {
  EXPECT_EQ(masked_command({"A_TOKEN=a b", "--env=A_KEY=it's", "--command=go A_KEY='a' on", "A=b"}),
            R"('A_TOKEN=***' --env='A_KEY=***' --command='go A_KEY='\''***'\'' on' A=b)");
}

TEST(MaskSecrets, CopesWithTextThatIsCutAnywhere) {
  const Strings pieces = {"token",
                          "=",
                          ":",
                          " ",
                          "\"",
                          "'",
                          "\\",
                          "value",
                          ",",
                          "Bearer",
                          "://",
                          "@",
                          "PRIVATE KEY-----",
                          "-----END",
                          "\n"};
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    std::string text;
    for (auto count = random() % 8; count > 0; --count) text += pieces[random() % pieces.size()];
    const std::string masked = mask_secrets(text);
    ASSERT_TRUE(masked == text || contains(masked, "***")) << text;
  }
}

struct KeepLog : test::Rig {
  TemporaryFolder folder;
};

TEST_F(KeepLog, HasCommandsAndOutputButNoSecretsAndIsPrivate) {
  log.keep_in(folder.path() / "logs", {"create", "--env", "MY_TOKEN=hunter2 hunter2"});
  plan::Run apply = tool::run("apply");
  apply.objects = {{{"kind", "Thing"}, {"metadata", {{"name", "a"}}}, {"data", "hunter2"}}};
  runner.expect("apply").ends({.out = "made {it}", .err = "password=hunter2"});

  executor.read({"Apply", apply});

  EXPECT_THAT(read_text_file(log.path().value()),
              AllOf(HasSubstr("create --env"), HasSubstr("#0 $ tool apply"),
                    HasSubstr("#0 stdin: Thing/a"), HasSubstr("#0 exit code 0"),
                    HasSubstr("#0 stdout: made {it}"), Not(HasSubstr("hunter2"))));
  EXPECT_EQ(std::filesystem::status(*log.path()).permissions(), std::filesystem::perms(0600));
}

TEST_F(KeepLog, OnlyTheNewestHundredStay) {
  for (int i = 100; i < 220; ++i) {
    write_file(folder.path() / ("19990101-000" + std::to_string(i) + "-1.log"), "");
  }
  log.keep_in(folder.path(), {});
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 100);
  EXPECT_TRUE(std::filesystem::exists(log.path().value()));
  EXPECT_TRUE(std::filesystem::exists(folder.path() / "19990101-000219-1.log"));
}

}  // namespace
}  // namespace xpk::plan
