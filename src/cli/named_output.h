// A file whose name the user gives, as with -o. A slip of the hand there must lose nothing.
#pragma once

#include <filesystem>
#include <span>
#include <string_view>

namespace gemmtune {

enum class FileKind { Config, Library, Page, Logic, Text, Binary };

// Call this before the work starts. Throws InputError if `file` is an input or cannot be written,
// or if it holds another kind of thing than `kind` or plain text.
void checkNamedOutput(const std::filesystem::path& file, FileKind kind,
                      std::span<const std::filesystem::path> inputs);

// Text that gemmtune did not write, or that was edited since, is first copied to FILE.~N~, with a
// notice. A file that already holds the bytes is left alone.
void writeNamedOutput(const std::filesystem::path& file, std::string_view bytes);

}  // namespace gemmtune
