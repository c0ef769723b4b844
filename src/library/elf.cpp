#include "library/elf.h"

#include <elf.h>

#include <cstring>
#include <fstream>

#include "support/bytes.h"
#include "support/error.h"
#include "target/target.h"

namespace quantc::library {
namespace {

std::string machine_name(const Elf64_Ehdr& header) {
  if (header.e_machine == EM_X86_64) return "x86_64";
  return header.e_machine == EM_AARCH64 ? "aarch64" : "";
}

}  // namespace

void check_loadable(const std::filesystem::path& library) {
  std::error_code error;
  const auto file_bytes = std::filesystem::file_size(library, error);
  if (error) fail_input("cannot open it: {}; check the path", error.message());
  Elf64_Ehdr header{};
  std::ifstream(library, std::ios::binary).read(reinterpret_cast<char*>(&header), sizeof header);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) fail_input("it is not a shared library");
  // The loader maps a library without checking its length, and would crash on one cut short.
  if (header.e_shoff > file_bytes ||
      uint64_t{header.e_shnum} * header.e_shentsize > file_bytes - header.e_shoff)
    fail_input("the library is cut short; compile or copy it again");
  const std::string machine = machine_name(header);
  const std::string& here = target::find_target("host").machine;
  if (!machine.empty() && !here.empty() && machine != here) {
    fail_input(
        "it is compiled for {}, and this machine is {}; `compile --runner` makes a program that "
        "checks and times it there",
        machine, here);
  }
}

std::string needed_version(std::string_view library, std::string_view family) {
  const auto header = value_at<Elf64_Ehdr>(library, 0);
  const auto section = [&](size_t index) {
    return value_at<Elf64_Shdr>(library, header.e_shoff + index * header.e_shentsize);
  };
  const std::string prefix = std::string(family) + '_';
  std::string newest;
  for (size_t index = 0; index < header.e_shnum; ++index) {
    const Elf64_Shdr needs = section(index);
    size_t file_offset = needs.sh_offset;
    for (size_t i = 0; needs.sh_type == SHT_GNU_verneed && i < needs.sh_info; ++i) {
      const auto file = value_at<Elf64_Verneed>(library, file_offset);
      size_t offset = file_offset + file.vn_aux;
      for (int left = file.vn_cnt; left > 0; --left) {
        const auto version = value_at<Elf64_Vernaux>(library, offset);
        const std::string_view rest =
            library.substr(section(needs.sh_link).sh_offset + version.vna_name);
        const std::string name(rest.substr(0, rest.find('\0')));
        if (name.starts_with(prefix) && std::isdigit(name[prefix.size()]) != 0 &&
            strverscmp(name.c_str() + prefix.size(), newest.c_str()) > 0)
          newest = name.substr(prefix.size());
        offset += version.vna_next;
      }
      file_offset += file.vn_next;
    }
  }
  return newest;
}

}  // namespace quantc::library
