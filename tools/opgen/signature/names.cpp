// Identifiers and reserved words.
#include "signature/names.hpp"

#include <dlfcn.h>

#include <cctype>
#include <string>

#include "pack.hpp"

namespace opgen {
namespace {

constexpr std::string_view kCppKeywords =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class"
    " co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype"
    " default delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline int"
    " long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register"
    " reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast struct switch"
    " template this thread_local throw true try typedef typeid typename typeof union unsigned using virtual void"
    " volatile wchar_t while xor xor_eq ";

/// Those of the system's headers, which macros.cmake lists; and those that other compilers and dialects add.
constexpr std::string_view kMacros =
#include "macros.inc"
    " assert linux unix ";

constexpr std::string_view kLibraryPrefixes[] = {"HIGHWAY_", "HWY_", "OPDOCK_", "Opdock", "SLEEF_", "Sleef_"};

constexpr std::string_view kPythonKeywords =
    " False None True as async await def del elif except finally from global import in is lambda nonlocal pass raise"
    " with yield ";

constexpr std::string_view kGeneratedNames =
    " Args C Category DType DTypeSet Device Floats Ints Lanes Number Op Operand Optional Randomness Role Scalar Tensor"
    " Tensors V args detail formula int32_t int64_t kDTypes kResultCount kSchema opdock rules unpack ";

bool is_among(std::string_view name, std::string_view words) {
  return words.find(" " + std::string(name) + " ") != std::string_view::npos;
}

}  // namespace

std::string_view leading_word(std::string_view text) {
  std::size_t length = 0;
  while (length < text.size() && (std::isalnum(static_cast<unsigned char>(text[length])) || text[length] == '_')) {
    ++length;
  }
  return text.substr(0, length);
}

bool is_cpp_keyword(std::string_view name) { return is_among(name, kCppKeywords); }

void check_identifier(std::string_view name, std::string_view what, const Location& at) {
  if (name.size() > kMaxNameLength) refuse(at, "the name of {} has at most {} characters", what, kMaxNameLength);
  if (name.empty() || leading_word(name) != name || !std::isalpha(static_cast<unsigned char>(name.front()))) {
    refuse(at, "'{}' cannot name {}: a name is an ASCII letter, then letters, digits and underscores", name, what);
  }
}

void check_cpp_name(std::string_view name, std::string_view what, const Location& at) {
  check_identifier(name, what, at);
  if (is_cpp_keyword(name)) refuse(at, "'{}' cannot name {}: it is a keyword in C or C++", name, what);
  if (is_among(name, kMacros)) refuse(at, "'{}' cannot name {}: it is a macro in C and C++", name, what);
  for (const std::string_view prefix : kLibraryPrefixes) {
    if (name.starts_with(prefix))
      refuse(at, "'{}' cannot name {}: a library's names start with {}", name, what, prefix);
  }
}

void check_public_name(std::string_view name, std::string_view what, const Location& at) {
  check_cpp_name(name, what, at);
  if (is_among(name, kPythonKeywords)) refuse(at, "'{}' cannot name {}: it is a keyword in Python", name, what);
  if (is_among(name, kGeneratedNames)) refuse(at, "'{}' cannot name {}: the generated code uses it", name, what);
}

void check_pack_name(std::string_view name, const Location& at) {
  if (name == kBuiltInPack) return;
  check_public_name(name, "a pack", at);
  if (name == "std" || name == "hwy") refuse(at, "'{}' cannot name a pack: the generated code uses it", name);
  if (dlsym(RTLD_DEFAULT, std::string(name).c_str()) != nullptr) {
    refuse(at, "'{}' cannot name a pack: the C library has that name, so no C++ namespace can", name);
  }
}

}  // namespace opgen
