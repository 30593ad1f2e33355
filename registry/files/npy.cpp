#include "files/npy.hpp"

#include <algorithm>

#include "files/npy_header.hpp"
#include "files/output_file.hpp"

namespace opdock::core {
namespace {

constexpr std::int64_t kVersionOffset = kNpyMagic.size();
constexpr std::int64_t kLengthOffset = kVersionOffset + 2;
constexpr std::int64_t kMaxHeaderBytes = 1 << 20;
constexpr std::size_t kHeaderAlignment = 64;

struct Contents {
  NpyHeader header;
  std::int64_t data_offset;
};

Contents read_contents(const InputFile& file) {
  const std::uint64_t version = file.read_number(kVersionOffset, 2, "the format version");
  if (version < 1 || version > 3) {
    fail<FileError>("its format version is ", version % 256, ".", version / 256, "; opdock reads 1.0, 2.0 and 3.0");
  }
  const std::int64_t length_bytes = version == 1 ? 2 : 4;
  const std::int64_t header_offset = kLengthOffset + length_bytes;
  const auto length = static_cast<std::int64_t>(file.read_number(kLengthOffset, length_bytes, "the header's length"));
  if (length > kMaxHeaderBytes) fail<FileError>("its header claims ", length, " bytes; the limit is ", kMaxHeaderBytes);

  const NpyHeader header = parse_npy_header(file.read_bytes(header_offset, length, "the header"));
  file.require(header_offset + length, count_bytes(header.shape, header.dtype),
               to_text("the ", header.dtype, " data of shape ", IntSpan(header.shape)));
  return {.header = header, .data_offset = header_offset + length};
}

template <class Word, class Swap>
void swap_words(const Tensor& tensor, Swap swap) {
  const std::span words(static_cast<Word*>(tensor.raw_data()), tensor.numel() * size_of(tensor.dtype()) / sizeof(Word));
  std::ranges::transform(words, words.begin(), swap);
}

void swap_bytes(const Tensor& tensor) {
  switch (size_of(real_part(tensor.dtype()))) {
    case 2: swap_words<std::uint16_t>(tensor, [](auto word) { return __builtin_bswap16(word); }); break;
    case 4: swap_words<std::uint32_t>(tensor, [](auto word) { return __builtin_bswap32(word); }); break;
    case 8: swap_words<std::uint64_t>(tensor, [](auto word) { return __builtin_bswap64(word); }); break;
    default: break;
  }
}

Dims reversed(Dims values) {
  std::ranges::reverse(values);
  return values;
}

}  // namespace

void check_npy(const InputFile& file) { read_contents(file); }

Tensor load_npy(const InputFile& file) {
  const auto [header, data_offset] = read_contents(file);
  Tensor tensor = file.read_tensor(data_offset, header.shape, header.dtype);
  if (header.big_endian) swap_bytes(tensor);
  if (!header.fortran_order) return tensor;
  return tensor.as_strided(header.shape, reversed(contiguous_strides(reversed(header.shape))));
}

void save_npy(const char* path, const Tensor& tensor) {
  std::string header = format_npy_header(tensor.dtype(), tensor.shape());
  const std::size_t unpadded = kLengthOffset + 2 + header.size() + 1;
  header.append(-unpadded % kHeaderAlignment, ' ').push_back('\n');
  // No shape is too long for version 1.0, which every reader knows.
  const std::string version_and_length{1, 0, static_cast<char>(header.size()), static_cast<char>(header.size() >> 8)};

  OutputFile file(path);
  file.write(to_text(kNpyMagic, version_and_length, header));
  file.write(tensor);
  file.commit();
}

}  // namespace opdock::core
