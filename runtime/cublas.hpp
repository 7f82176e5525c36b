// cuBLAS, loaded on first use: that takes longer than starting all the rest, and on Hopper few calls need it.
#pragma once

#include <cublas_v2.h>
#include <dlfcn.h>

#include <string>

#include "tilery/types.hpp"

namespace tilery::runtime {

inline void* find_in_cublas(const char* symbol) {
  static const std::string name = "libcublas.so." + std::to_string(CUBLAS_VER_MAJOR);
  static void* const library = dlopen(name.c_str(), RTLD_LAZY);
  void* found = library != nullptr ? dlsym(library, symbol) : nullptr;
  if (found == nullptr) throw MachineError("cannot load " + std::string(symbol) + " from " + name);
  return found;
}

}  // namespace tilery::runtime

/// Calls a function of cuBLAS, by its name in the library, and checks its status.
#define TILERY_CUBLAS(function, ...)                                                                            \
  do {                                                                                                          \
    static const auto call = reinterpret_cast<decltype(&function)>(tilery::runtime::find_in_cublas(#function)); \
    if (const cublasStatus_t status = call(__VA_ARGS__)) {                                                      \
      throw tilery::MachineError(#function " gave status " + std::to_string(status));                           \
    }                                                                                                           \
  } while (false)
