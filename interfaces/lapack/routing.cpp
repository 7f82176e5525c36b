#include "interfaces/lapack/routing.hpp"

#include <dlfcn.h>
#include <tilery/tilery.h>

#include <cstdio>
#include <cstdlib>

namespace tilery::dropin {

void die(const char* message) {
  static_cast<void>(std::fprintf(stderr, "tilery: %s\n", message));
  std::abort();
}

void* find_next(const char* symbol) {
  void* found = dlsym(RTLD_NEXT, symbol);
  // A library that a plugin has loaded, as NumPy does, is not among the next ones.
  for (const char* name : {"liblapack.so.3", "libblas.so.3", "libopenblas.so.0"}) {
    if (void* library = found == nullptr ? dlopen(name, RTLD_LAZY) : nullptr) found = dlsym(library, symbol);
  }
  if (found == nullptr)
    die((std::string("the drop-in needs the system's BLAS and LAPACK, but finds no ") + symbol).c_str());
  return found;
}

bool done(Index code) {
  if (code <= TILERY_ERROR_SETTING) die(tilery_last_error());
  return code >= 0;
}

bool small(double flops) {
  static const double least_flops = [] {
    try {
      return settings().tile > 0 ? -std::numeric_limits<double>::infinity() : 2e8;  // some milliseconds on one core
    } catch (const Error& error) {
      die(error.what());
    }
  }();
  return flops < least_flops;
}

}  // namespace tilery::dropin
