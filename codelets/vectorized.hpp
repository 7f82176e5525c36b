// Compiles a function, with all that it calls, for each width of vector. The choice is made when the library is loaded.
#pragma once

// ThreadSanitizer cannot run code that early.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define TILERY_VECTORIZED __attribute__((flatten, target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define TILERY_VECTORIZED
#endif
