# Script: writes OUTPUT, a C++ file that defines FUNCTION, which HEADER declares. The function gives
# the text of each of FILES by its path below ROOT.
set(rows "")
foreach(name IN LISTS FILES)
  file(READ ${ROOT}/${name} text)
  string(APPEND rows "      {\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"${HEADER}\"

const std::map<std::string_view, std::string_view>& gemmtune::${FUNCTION}() {
  static const std::map<std::string_view, std::string_view> files{
${rows}  };
  return files;
}
")
