// A plugin for qemu-aarch64 that counts the instructions within model_run, on one thread. At exit
// it writes a line for each layer to stderr: "layer INSTRUCTIONS VECTOR_INSTRUCTIONS KERNEL".
// Neighbouring layers with the very same kernel count as one.

#include <cxxabi.h>
#include <dlfcn.h>

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

// Distributions do not install qemu's header. These are the same in all versions from 6.1.
extern "C" {
struct QemuBlock;
struct QemuInstruction;
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*callback)(uint64_t, QemuBlock*));
void qemu_plugin_register_vcpu_tb_exec_cb(QemuBlock* block, void (*callback)(unsigned, void*),
                                          int flags, void* data);
void qemu_plugin_register_atexit_cb(uint64_t id, void (*callback)(uint64_t, void*), void* data);
size_t qemu_plugin_tb_n_insns(const QemuBlock* block);
QemuInstruction* qemu_plugin_tb_get_insn(const QemuBlock* block, size_t index);
void* qemu_plugin_insn_haddr(const QemuInstruction* instruction);
const char* qemu_plugin_insn_symbol(const QemuInstruction* instruction);

// qemu 9 came with version 2 and this function, and refuses version 1.
int qemu_plugin_version = dlsym(RTLD_DEFAULT, "qemu_plugin_scoreboard_new") != nullptr ? 2 : 1;
}

namespace {

enum class Role { kOther, kEntersRun, kLeavesRun, kKernel };

struct Counts {
  const char* symbol;
  uint64_t all = 0;
  uint64_t vector = 0;
};

struct Block {
  Role role;
  Counts counts;
};

std::deque<Block> blocks;
std::vector<Counts> layers;
bool is_running = false;

/// Vector arithmetic, and loads and stores of 8 bytes or more of a vector register.
bool is_vector(uint32_t word) {
  const uint32_t size = word >> 30;
  const uint32_t group = word >> 25 & 0x1f;
  if ((group & 0xf) == 0x7 || group == 0x6) return true;  // arithmetic, or ld1 and its like
  if (group == 0x16) return size != 0;                    // a pair
  return group == 0x1e && (size == 3 || (word >> 23 & 1) != 0);
}

Role role_of(std::string_view symbol) {
  if (symbol == "model_run") return Role::kEntersRun;
  if (symbol == "main" || symbol.find("6runner") != std::string_view::npos) return Role::kLeavesRun;
  return symbol.find("6erasedI") != std::string_view::npos ? Role::kKernel : Role::kOther;
}

void on_execute(unsigned /*cpu*/, void* data) {
  const auto& [role, counts] = *static_cast<const Block*>(data);
  if (role == Role::kEntersRun || role == Role::kLeavesRun) is_running = role == Role::kEntersRun;
  if (!is_running) return;
  if (role != Role::kOther && (layers.empty() || layers.back().symbol != counts.symbol))
    layers.push_back({counts.symbol});
  layers.back().all += counts.all;
  layers.back().vector += counts.vector;
}

void on_translate(uint64_t /*id*/, QemuBlock* translated) {
  const char* symbol = qemu_plugin_insn_symbol(qemu_plugin_tb_get_insn(translated, 0));
  Block& block = blocks.emplace_back(Block{role_of(symbol != nullptr ? symbol : ""), {symbol}});
  block.counts.all = qemu_plugin_tb_n_insns(translated);
  for (size_t i = 0; i < block.counts.all; ++i) {
    uint32_t word = 0;
    std::memcpy(&word, qemu_plugin_insn_haddr(qemu_plugin_tb_get_insn(translated, i)), sizeof word);
    block.counts.vector += is_vector(word) ? 1 : 0;
  }
  qemu_plugin_register_vcpu_tb_exec_cb(translated, on_execute, 0, &block);
}

/// The name of the function in erased<>, with no namespace or arguments.
std::string kernel_name(const char* symbol) {
  char* demangled = abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr);
  std::string name = demangled != nullptr ? demangled : symbol;
  std::free(demangled);
  const size_t start = name.find("::", name.find("erased<"));
  if (start == std::string::npos) return name;
  return name.substr(start + 2, name.find_first_of("<(>", start) - start - 2);
}

void print_layers(uint64_t /*id*/, void* /*data*/) {
  for (const Counts& layer : layers) {
    std::fprintf(stderr, "layer %" PRIu64 " %" PRIu64 " %s\n", layer.all, layer.vector,
                 kernel_name(layer.symbol).c_str());
  }
}

}  // namespace

extern "C" int qemu_plugin_install(uint64_t id, const void* /*info*/, int /*argc*/,
                                   char** /*argv*/) {
  qemu_plugin_register_vcpu_tb_trans_cb(id, on_translate);
  qemu_plugin_register_atexit_cb(id, print_layers, nullptr);
  return 0;
}
