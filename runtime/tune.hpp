// TEMPORARY
#pragma once
#include <cstdlib>
inline long tune(const char* name, long fallback) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::atol(value) : fallback;
}
