#include "files/safetensors_header.hpp"

#include <limits>
#include <nlohmann/json.hpp>
#include <opdock/error.hpp>

#include "support/printable.hpp"

namespace opdock::core {
namespace {

using Json = nlohmann::json;

/// Takes the parser's events and builds no tree, so that memory stays in proportion to what a header really lists.
class Reader final : public Json::json_sax_t {
 public:
  SafetensorsHeader take_header() { return std::move(header_); }

  bool start_object(std::size_t /*size*/) override {
    if (depth_ > kInHeader) refuse_unless_ignored();
    return descend();
  }
  bool end_object() override {
    if (--depth_ == kInHeader && name_ != kMetadataKey) finish_entry();
    return true;
  }
  bool start_array(std::size_t /*size*/) override {
    if (depth_ == kInEntry && (field_ == Field::shape || field_ == Field::data_offsets)) {
      numbers().clear();
      has_shape_ |= field_ == Field::shape;
    } else {
      refuse_unless_ignored();
    }
    return descend();
  }
  bool end_array() override {
    --depth_;
    return true;
  }

  bool key(std::string& text) override {
    if (depth_ == kInHeader) {
      name_ = std::move(text);
      field_ = Field::other;
    } else if (depth_ == kInEntry && name_ != kMetadataKey) {
      field_ = static_cast<Field>(std::ranges::find(kFieldNames, text) - kFieldNames.begin());
    }
    return true;
  }
  bool string(std::string& text) override {
    if (depth_ != kInEntry || field_ != Field::dtype) return refuse_unless_ignored();
    entry_.dtype = std::move(text);
    return true;
  }
  bool number_unsigned(std::uint64_t number) override {
    const bool fits = number <= std::numeric_limits<std::int64_t>::max();
    if (depth_ != kInList || field_ == Field::other || !fits) return refuse_unless_ignored();
    numbers().push_back(static_cast<std::int64_t>(number));
    return true;
  }
  bool number_integer(std::int64_t /*negative*/) override { return refuse_unless_ignored(); }
  bool number_float(double /*number*/, const std::string& /*text*/) override { return refuse_unless_ignored(); }
  bool null() override { return refuse_unless_ignored(); }
  bool boolean(bool /*value*/) override { return refuse_unless_ignored(); }
  bool binary(Json::binary_t& /*bytes*/) override { return refuse_unless_ignored(); }

  bool parse_error(std::size_t position, const std::string& /*token*/, const Json::exception& /*error*/) override {
    fail<FileError>("its header is not valid JSON at byte ", position, " of it");
  }

 private:
  static constexpr int kInHeader = 1;
  static constexpr int kInEntry = 2;
  static constexpr int kInList = 3;
  static constexpr int kMaxDepth = 64;

  enum class Field : std::uint8_t { dtype, shape, data_offsets, other };
  static constexpr std::array<std::string_view, 3> kFieldNames{"dtype", "shape", "data_offsets"};

  std::vector<std::int64_t>& numbers() { return field_ == Field::shape ? entry_.shape : offsets_; }

  bool descend() {
    if (++depth_ > kMaxDepth) fail<FileError>("its header nests deeper than ", kMaxDepth, " levels");
    return true;
  }

  /// The metadata, and fields that the format may gain, can hold anything.
  bool refuse_unless_ignored() const {
    if (name_ == kMetadataKey || (depth_ >= kInEntry && field_ == Field::other)) return true;
    if (depth_ < kInHeader) fail<FileError>("its header is not a JSON object");
    if (depth_ == kInHeader) fail<FileError>("the entry of ", in_quotes(name_), " is not a JSON object");
    fail<FileError>("the ", kFieldNames[static_cast<int>(field_)], " of ", in_quotes(name_), " must be ",
                    field_ == Field::dtype ? "a string" : "a list of integers from 0 to 2^63");
  }

  void finish_entry() {
    // As a C string, it would be the name of another tensor.
    if (name_.find('\0') != std::string::npos) fail<FileError>("the name ", in_quotes(name_), " holds a zero byte");
    if (entry_.dtype.empty()) fail<FileError>(in_quotes(name_), " has no dtype");
    if (!std::exchange(has_shape_, false)) fail<FileError>(in_quotes(name_), " has no shape");
    if (offsets_.size() != 2 || offsets_[0] > offsets_[1]) {
      fail<FileError>("the data_offsets of ", in_quotes(name_), " must be a start and an end");
    }
    entry_.begin = offsets_[0];
    entry_.end = offsets_[1];
    offsets_.clear();
    if (!header_.try_emplace(name_, std::exchange(entry_, {})).second) {
      fail<FileError>("two tensors are named ", in_quotes(name_));
    }
  }

  SafetensorsHeader header_;
  int depth_ = 0;
  std::string name_;
  Field field_ = Field::other;
  SafetensorsEntry entry_;
  bool has_shape_ = false;
  std::vector<std::int64_t> offsets_;
};

}  // namespace

SafetensorsHeader parse_safetensors_header(const std::string& json) {
  Reader reader;
  Json::sax_parse(json, &reader);
  return reader.take_header();
}

std::string format_safetensors_header(const SafetensorsHeader& header) {
  // No tree is built: its destructor allocates, and would end the process if it could not.
  try {
    std::string json = "{";
    for (const auto& [name, entry] : header) {
      json += to_text(json.size() > 1 ? "," : "", Json(name).dump(), R"(:{"data_offsets":[)", entry.begin, ",",
                      entry.end, R"(],"dtype":")", entry.dtype, R"(","shape":[)");
      for (const std::int64_t size : entry.shape) json += to_text(json.ends_with('[') ? "" : ",", size);
      json += "]}";
    }
    return json + "}";
  } catch (const Json::type_error&) {
    fail<FileError>("the name of a tensor is not valid UTF-8");
  }
}

}  // namespace opdock::core
