#include "runtime/library_file.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "base/hash.h"
#include "gemm/case.h"
#include "gemm/encoding.h"

namespace gemmtune {
namespace {

using nlohmann::json;

// As in PNG, a transfer that takes the file for text changes these.
constexpr std::array<char, 8> kLibraryMagic{'\x89', 'G', 'T', 'L', '\r', '\n', '\x1a', '\n'};
// Readers of format 1 pass over fields that they do not know, and would launch such a kernel
// wrongly.
constexpr uint32_t kLibraryVersion = 2;

// The index follows, as JSON, and then the data that it gives the offsets and lengths of.
struct LibraryHeader {
  std::array<char, 8> magic = kLibraryMagic;
  uint32_t version = kLibraryVersion;
  uint32_t recipeAbi = kRecipeAbiVersion;
  uint64_t indexBytes = 0;
  uint64_t dataBytes = 0;
  std::array<char, 32> checksum{};  // of the index and the data
};

// Tables are stored as they lie in memory. To change one of these structs is to change the version.
static_assert(std::endian::native == std::endian::little && sizeof(LibraryHeader) == 64);
static_assert(sizeof(TunedSize) == 18 * sizeof(int64_t) && sizeof(Timing) == 5 * sizeof(int64_t));
static_assert(sizeof(Verdict) == 21 * sizeof(int64_t));

// Equal pieces are stored once.
class DataWriter {
 public:
  json add(std::string_view piece) {
    const auto [place, isNew] = offsets_.emplace(hashOf(piece), bytes_.size());
    if (isNew) bytes_ += piece;
    return {place->second, piece.size()};
  }

  template <typename Row>
  json addTable(const std::vector<Row>& rows) {
    return add({reinterpret_cast<const char*>(rows.data()), rows.size() * sizeof(Row)});
  }

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
  std::map<std::string, size_t> offsets_;
};

json typeAsJson(const ProblemType& type) { return json::parse(encode(Case{type})).at("type"); }

ProblemType typeFromJson(const json& type) {
  json subject = json::parse(encode(Case{}));
  subject["type"] = type;
  return decode<Case>(subject.dump()).type;
}

json indexOf(const PackedSolution& solution, DataWriter& data) {
  json index{
      {"name", solution.name}, {"general", solution.general}, {"verified", solution.verified}};
  index["recipe"] = data.add(encode(solution.recipe));
  index["timings"] = data.addTable(solution.timings);
  for (const std::string& binary : solution.binaries) index["binaries"].push_back(data.add(binary));
  return index;
}

LibraryHeader readHeader(std::istream& in, const std::string& name, uint64_t fileBytes) {
  LibraryHeader header{.magic = {}};
  in.read(reinterpret_cast<char*>(&header), sizeof header);
  if (header.magic != kLibraryMagic) {
    throw InputError("{} is not a library file; `gemmtune library` makes one from logic", name);
  }
  if (!in || header.version == 0 || header.recipeAbi == 0) {
    throw InputError("{} is damaged: its header is not whole", name);
  }
  if (header.version > kLibraryVersion || header.recipeAbi > kRecipeAbiVersion) {
    throw NewerFile(
        "{} needs a later gemmtune: it has format {} and kernel ABI {}, and this release reads up "
        "to {} and {}",
        name, header.version, header.recipeAbi, kLibraryVersion, kRecipeAbiVersion);
  }
  const uint64_t rest = fileBytes - sizeof header;
  if (header.indexBytes > rest || header.dataBytes != rest - header.indexBytes) {
    throw InputError("{} is damaged: it has {} bytes, and was written with {}", name, fileBytes,
                     sizeof header + header.indexBytes + header.dataBytes);
  }
  return header;
}

}  // namespace

std::string libraryBytes(const PackedLibrary& library) {
  DataWriter data;
  json problems = json::array();
  for (const PackedProblem& problem : library.problems) {
    json solutions = json::array();
    for (const PackedSolution& one : problem.solutions) solutions.push_back(indexOf(one, data));
    problems.push_back({{"operation", problem.operation},
                        {"type", typeAsJson(problem.type)},
                        {"solutions", solutions},
                        {"entries", data.addTable(problem.entries)}});
  }
  json index{{"architecture", library.architecture},
             {"device", library.deviceName},
             {"problems", problems}};
  for (const auto& [key, rows] : library.verdicts) index["verdicts"][key] = data.addTable(rows);
  std::string body = index.dump(-1, ' ', false, json::error_handler_t::replace);
  LibraryHeader header{.indexBytes = body.size(), .dataBytes = data.bytes().size()};
  body += data.bytes();
  std::ranges::copy(hashOf(body), header.checksum.begin());
  return std::string(reinterpret_cast<const char*>(&header), sizeof header) + body;
}

bool isLibraryFile(const std::filesystem::path& path) {
  if (std::error_code absent; !is_regular_file(path, absent)) return false;
  std::array<char, 8> magic{};
  std::ifstream(path, std::ios::binary).read(magic.data(), magic.size());
  return magic == kLibraryMagic;
}

bool runsKernelsOf(const Target& target, std::string_view architecture) {
  constexpr std::array<std::string_view, 3> kEachHoldsThoseBefore{"plain", "avx2", "avx512"};
  const auto* const has = std::ranges::find(kEachHoldsThoseBefore, target.architecture);
  return target.architecture == architecture ||
         (has != kEachHoldsThoseBefore.end() &&
          std::ranges::find(kEachHoldsThoseBefore, architecture) < has);
}

struct LibraryFile::Content {
  std::string body;
  size_t indexBytes = 0;
  std::string architecture, deviceName;
  json problems, verdicts;
  std::vector<ProblemType> types;

  std::string_view piece(const json& place) const {
    return std::string_view(body).substr(indexBytes + place.at(0).get<size_t>(),
                                         place.at(1).get<size_t>());
  }

  template <typename Row>
  std::vector<Row> table(const json& place) const {
    const std::string_view bytes = piece(place);
    std::vector<Row> rows(bytes.size() / sizeof(Row));
    bytes.copy(reinterpret_cast<char*>(rows.data()), rows.size() * sizeof(Row));
    return rows;
  }
};

LibraryFile::LibraryFile(const std::filesystem::path& path) {
  const std::string name = path.string();
  std::error_code error;
  std::ignore = file_size(path, error);
  if (error) throw InputError("cannot read {}: {}", name, error.message());
  std::ifstream in(path, std::ios::binary | std::ios::ate);
  if (!in) throw InputError("cannot read {}: {}", name, std::strerror(errno));
  const auto fileBytes = static_cast<uint64_t>(in.tellg());
  const LibraryHeader header = readHeader(in.seekg(0), name, fileBytes);

  auto content = std::make_unique<Content>();
  std::string& body = content->body;
  body.resize(header.indexBytes + header.dataBytes);
  in.read(body.data(), std::ssize(body));
  if (!std::ranges::equal(hashOf(body), header.checksum)) {
    throw InputError("{} is damaged: its checksum does not match", name);
  }
  try {
    content->indexBytes = header.indexBytes;
    json index = json::parse(std::string_view(body).substr(0, header.indexBytes));
    content->architecture = index.at("architecture");
    content->deviceName = index.at("device");
    content->problems = std::move(index.at("problems"));
    content->verdicts = index.value("verdicts", json::object());
    for (const json& problem : content->problems) {
      content->types.push_back(typeFromJson(problem.at("type")));
    }
  } catch (const NewerFile& newer) {
    throw NewerFile("{} cannot be opened: {}", name, newer.what());
  } catch (const std::exception& fault) {
    throw InputError("{} is damaged: its index cannot be read ({})", name, fault.what());
  }
  content_ = std::move(content);
}

LibraryFile::~LibraryFile() = default;

const std::string& LibraryFile::architecture() const { return content_->architecture; }
const std::string& LibraryFile::deviceName() const { return content_->deviceName; }
const std::vector<ProblemType>& LibraryFile::types() const { return content_->types; }

bool LibraryFile::hasVerifiedSolution() const {
  for (const json& problem : content_->problems) {
    for (const json& solution : problem.at("solutions")) {
      if (solution.at("verified")) return true;
    }
  }
  return false;
}

Verdicts LibraryFile::verdicts() const {
  Verdicts verdicts;
  for (const auto& item : content_->verdicts.items()) {
    verdicts[item.key()] = content_->table<Verdict>(item.value());
  }
  return verdicts;
}

std::vector<TunedSize> LibraryFile::entries(size_t problem) const {
  return content_->table<TunedSize>(content_->problems.at(problem).at("entries"));
}

PackedProblem LibraryFile::problem(size_t problem) const {
  const json& index = content_->problems.at(problem);
  PackedProblem packed{.type = content_->types.at(problem),
                       .operation = index.at("operation"),
                       .entries = entries(problem)};
  for (const json& solution : index.at("solutions")) {
    PackedSolution& one = packed.solutions.emplace_back();
    one.name = solution.at("name");
    one.recipe = decode<Recipe>(content_->piece(solution.at("recipe")));
    one.timings = content_->table<Timing>(solution.at("timings"));
    one.general = solution.at("general");
    one.verified = solution.at("verified");
  }
  return packed;
}

std::vector<std::string> LibraryFile::binaries(size_t problem, size_t solution) const {
  std::vector<std::string> binaries;
  for (const json& place :
       content_->problems.at(problem).at("solutions").at(solution).at("binaries")) {
    binaries.emplace_back(content_->piece(place));
  }
  return binaries;
}

PackedLibrary LibraryFile::whole() const {
  PackedLibrary library{architecture(), deviceName(), {}, verdicts()};
  for (size_t index = 0; index < types().size(); ++index) {
    PackedProblem& packed = library.problems.emplace_back(problem(index));
    for (size_t solution = 0; solution < packed.solutions.size(); ++solution) {
      packed.solutions[solution].binaries = binaries(index, solution);
    }
  }
  return library;
}

}  // namespace gemmtune
