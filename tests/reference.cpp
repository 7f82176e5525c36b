#include "tests/reference.hpp"

#include <dlfcn.h>

#include <array>
#include <filesystem>

namespace tilery::test {
namespace {

template <class Use>
auto with_element(char type, Use use) {
  if (type == 'a') return use(char{});
  return type == 'i' ? use(int{}) : type == 'l' ? use(Index{}) : bench::with_type(type, use);
}

std::filesystem::path system_libraries() {
  if (const char* given = std::getenv("TILERY_LAPACK_TESTS")) return given;
  Dl_info openblas{};
  if (dladdr(openblas_get_config(), &openblas) == 0) throw std::runtime_error("OpenBLAS is not a shared library");
  return std::filesystem::canonical(openblas.dli_fname).parent_path().parent_path();
}

void* load_into(Lmid_t space, const char* name) {
  void* library = dlmopen(space, (system_libraries() / name).c_str(), RTLD_NOW);
  if (library == nullptr) throw std::runtime_error(std::string("the tests need libblas3 and liblapack3: ") + dlerror());
  return library;
}

// They get a namespace of their own, since in ours OpenBLAS has taken all their names.
void* load_reference() {
  Lmid_t space = 0;
  if (dlinfo(load_into(LM_ID_NEWLM, "blas/libblas.so.3"), RTLD_DI_LMID, &space) != 0) {
    throw std::runtime_error(dlerror());
  }
  void* lapack = load_into(space, "lapack/liblapack.so.3");
  if (dlsym(lapack, "openblas_get_config") != nullptr) throw std::runtime_error("the reference libraries are OpenBLAS");
  return lapack;
}

template <class Value>
Value call_fortran(char type, const std::string& name, const std::vector<reference::Argument>& arguments) {
  static void* const library = load_reference();
  void* routine = dlsym(library, (type + name + "_").c_str());
  if (routine == nullptr) throw std::runtime_error(dlerror());

  // Addresses, and then ones: the hidden lengths of the options.
  constexpr std::size_t most_words = 20;
  std::array<std::uintptr_t, most_words> words{};
  words.fill(1);
  std::size_t count = 0;
  std::vector<std::vector<std::byte>> memories;
  std::array<int, most_words> lds{};
  const auto type_of = [&](const reference::Argument& argument) { return argument.type != 0 ? argument.type : type; };
  for (const reference::Argument& argument : arguments) {
    memories.push_back(pack(type_of(argument), argument.values));
    words.at(count++) = reinterpret_cast<std::uintptr_t>(memories.back().data());
    if (!argument.has_ld) continue;
    lds.at(count) = std::max(1, static_cast<int>(argument.values.rows));
    words.at(count) = reinterpret_cast<std::uintptr_t>(&lds.at(count));
    ++count;
  }
  const auto value =
      std::apply([&](auto... word) { return reinterpret_cast<Value (*)(decltype(word)...)>(routine)(word...); }, words);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (Values* home = arguments[i].home) *home = unpack(type_of(arguments[i]), memories[i], home->rows, home->cols);
  }
  return value;
}

}  // namespace

Index size_of(char type) {
  return with_element(type, [](auto element) { return Index{sizeof(element)}; });
}

std::vector<std::byte> pack(char type, const Values& values) {
  std::vector<std::byte> bytes(values.values.size() * size_of(type));
  with_element(type, [&]<class T>(T) {
    T* next = reinterpret_cast<T*>(bytes.data());
    for (const Widest& value : values.values) {
      if constexpr (std::is_class_v<T>) {
        *next++ = static_cast<T>(value);
      } else {
        *next++ = static_cast<T>(value.real());
      }
    }
  });
  return bytes;
}

Values unpack(char type, const std::vector<std::byte>& bytes, Index rows, Index cols) {
  Values values(rows, cols);
  with_element(type, [&]<class T>(T) {
    std::copy_n(reinterpret_cast<const T*>(bytes.data()), values.values.size(), values.values.begin());
  });
  return values;
}

void reference::call(char type, const std::string& name, const std::vector<Argument>& arguments) {
  call_fortran<int>(type, name, arguments);  // a subroutine's result is its alternate return, which none has
}

Index reference::info_of(char type, const std::string& name, std::vector<Argument> arguments) {
  Values info(1, 1);
  arguments.emplace_back('i', info);
  call(type, name, arguments);
  return static_cast<Index>(info(0, 0).real());
}

double reference::value_of(char type, const std::string& name, const std::vector<Argument>& arguments) {
  return is_single(type) ? call_fortran<float>(type, name, arguments) : call_fortran<double>(type, name, arguments);
}

}  // namespace tilery::test
