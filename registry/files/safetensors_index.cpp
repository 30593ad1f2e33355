#include "files/safetensors_index.hpp"

#include <algorithm>
#include <opdock/lru_cache.hpp>
#include <vector>

#include "support/printable.hpp"

namespace opdock::core {
namespace {

auto& index_cache() {
  constexpr std::int64_t kMostIndexes = 32;
  static auto& cache = *new LruCache<FileStamp, std::shared_ptr<const SafetensorsIndex>>(kMostIndexes);
  return cache;
}

/// The tensors must cover the data exactly. With no checksum, that is what shows a damaged offset or length.
void check_coverage(const SafetensorsIndex& index, const InputFile& file) {
  std::vector<const SafetensorsHeader::value_type*> in_order;
  in_order.reserve(index.entries.size());
  for (const auto& named : index.entries) in_order.push_back(&named);
  std::ranges::sort(in_order, {}, [](const auto* named) { return std::pair(named->second.begin, named->second.end); });

  std::int64_t covered = 0;
  for (const auto* named : in_order) {
    const auto& [name, entry] = *named;
    if (entry.begin < covered) fail<FileError>("the data of ", in_quotes(name), " overlaps another tensor's");
    if (entry.begin > covered) fail<FileError>("there is a gap before the data of ", in_quotes(name));
    covered = entry.end;
  }
  file.require(index.data_offset, covered, "the data");
  const std::int64_t spare = file.size() - index.data_offset - covered;
  if (spare > 0) fail<FileError>("its last ", spare, " bytes belong to no tensor");
}

std::shared_ptr<const SafetensorsIndex> read_index(const InputFile& file) {
  const std::uint64_t claimed = file.read_number(0, kSafetensorsLengthBytes, "the header's length");
  if (claimed > kSafetensorsMaxHeaderBytes) {
    fail<FileError>("its header claims ", claimed, " bytes; the limit is ", kSafetensorsMaxHeaderBytes);
  }
  const auto length = static_cast<std::int64_t>(claimed);
  auto index = std::make_shared<SafetensorsIndex>();
  index->entries = parse_safetensors_header(file.read_bytes(kSafetensorsLengthBytes, length, "the header"));
  index->data_offset = kSafetensorsLengthBytes + length;
  check_coverage(*index, file);
  return index;
}

}  // namespace

std::shared_ptr<const SafetensorsIndex> index_of(const InputFile& file) {
  const auto read = [&] { return read_index(file); };
  return file.is_settled() ? index_cache().find_or_make(file.stamp(), read) : read();
}

OpdockCacheDef recent_indexes() { return cache_def("files.headers", "entries", index_cache()); }

}  // namespace opdock::core
