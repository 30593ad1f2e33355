// What only a host sees of tensor files. The formats themselves are tested through the command, in
// tests/python/command.
#include <gmock/gmock.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <opdock/opdock.hpp>
#include <sstream>
#include <thread>

namespace opdock {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Files : public testing::Test {
 protected:
  void SetUp() override { std::filesystem::create_directories(folder_); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  std::string path(const char* name) const { return folder_ / name; }

 private:
  std::filesystem::path folder_ = std::filesystem::path(testing::TempDir()) / to_text("opdock-files-", ::getpid());
};

TEST_F(Files, NamedTensorsOfMixedWidthsComeBack) {
  const std::string file = path("model.safetensors");
  save_tensors(file, {{"flag", tensor({true})}, {"wide", tensor({1.5, 2.5})}, {"a \"name\"", tensor({7, 8, 9})}});

  EXPECT_THAT(list_tensors(file), ElementsAre("a \"name\"", "flag", "wide"));
  const NamedTensors loaded = load_tensors(file);
  EXPECT_EQ(to_string(loaded.at("flag")), "tensor([True])");
  EXPECT_EQ(to_string(loaded.at("wide")), "tensor([1.5000, 2.5000], dtype=float64)");
  EXPECT_EQ(to_string(loaded.at("a \"name\"")), "tensor([7, 8, 9], dtype=int32)");
}

bool is_mapped(const std::string& file) {
  std::ostringstream maps;
  maps << std::ifstream("/proc/self/maps").rdbuf();
  return maps.str().find(std::filesystem::canonical(file).string()) != std::string::npos;
}

TEST_F(Files, AMappedTensorHoldsTheFilesPagesAndNeverWritesThem) {
  const std::string file = path("model.safetensors");
  save_tensors(file, {{"first", ones({5000})}, {"second", tensor({1.5F, 2.5F})}, {"third", zeros({0})}});
  EXPECT_EQ(map_tensor(file, "third").numel(), 0);
  Tensor view = slice(map_tensor(file, "second"), 0, 1);
  EXPECT_TRUE(is_mapped(file));

  add_(view, 1);
  EXPECT_EQ(to_string(load_tensor(file, "second")), "tensor([1.5000, 2.5000])");
  EXPECT_EQ(to_string(view), "tensor([3.5000])");
  view = {};
  EXPECT_FALSE(is_mapped(file));

  const Tensor first = map_tensor(file, "first");
  save_tensor(file, zeros({1}));
  EXPECT_EQ(to_string(sum(first)), to_string(full({}, 5000.0)));
}

TEST_F(Files, AMisalignedTensorIsCopiedInstead) {
  const std::string file = path("early.safetensors");
  const std::string header = R"({"x":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}} )";
  ASSERT_NE(header.size() % 4, 0);
  std::ofstream(file) << static_cast<char>(header.size()) << std::string(7, 0) << header << std::string("\0\0\0@", 4);
  const Tensor x = map_tensor(file, "x");
  EXPECT_FALSE(is_mapped(file));
  EXPECT_EQ(to_string(x), "tensor([2.])");
}

TEST_F(Files, ALoneTensorGetsTheFormatsDefaultName) {
  save_tensor(path("x.npy"), ones({2}));
  save_tensor(path("x.safetensors"), ones({2}));
  EXPECT_THAT(list_tensors(path("x.npy")), ElementsAre(""));
  EXPECT_THAT(list_tensors(path("x.safetensors")), ElementsAre("tensor"));
  EXPECT_THAT(to_vector<float>(load_tensors(path("x.npy")).at("")), ElementsAre(1, 1));
}

TEST_F(Files, ALoadedTensorOutlivesTheRewritingOfItsFile) {
  constexpr std::int64_t kCount = 1 << 19;
  save_tensor(path("x.npy"), ones({kCount}));
  const Tensor loaded = load_tensor(path("x.npy"));
  std::filesystem::resize_file(path("x.npy"), 0);
  EXPECT_THAT(to_vector<float>(sum(loaded)), ElementsAre(kCount));
}

TEST_F(Files, ARememberedHeaderGoesWhenTheFileChanges) {
  const std::string file = path("x.safetensors");
  save_tensors(file, {{"old", ones({2})}});
  save_tensors(path("y.safetensors"), {{"new", ones({2})}});
  const auto let_settle = [] { std::this_thread::sleep_for(std::chrono::milliseconds(40)); };

  let_settle();
  EXPECT_THAT(list_tensors(file), ElementsAre("old"));
  std::filesystem::copy_file(path("y.safetensors"), file, std::filesystem::copy_options::overwrite_existing);
  let_settle();
  EXPECT_THAT(list_tensors(file), ElementsAre("new"));
}

TEST_F(Files, NamesThatCannotBeSavedAreRefused) {
  const std::string file = path("x.safetensors");
  const auto saving = [&](const std::string& name) { return [=] { save_tensors(file, {{name, ones({1})}}); }; };
  EXPECT_THAT(saving("__metadata__"), ThrowsMessage<FileError>(HasSubstr("reserves the name")));
  EXPECT_THAT(saving("\xff"), ThrowsMessage<FileError>(HasSubstr("not valid UTF-8")));
  EXPECT_THAT(saving(std::string("a\0b", 3)), ThrowsMessage<ValueError>(HasSubstr("zero byte")));
  EXPECT_FALSE(std::filesystem::exists(file));
}

}  // namespace
}  // namespace opdock
