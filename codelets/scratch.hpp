// A matrix that a body has to itself while it runs. Its content starts undefined.
#pragma once

#include <memory>
#include <optional>

#include "runtime/block.hpp"
#include "runtime/region.hpp"
#include "runtime/workers.hpp"

namespace tilery::codelets {

template <class T>
class Scratch : public runtime::Block<T> {
 public:
  Scratch(runtime::CpuWorker& /*on*/, Index height, Index width) : Scratch(height, width) {
    memory_.reset(new T[this->ld * width]);
    this->base = memory_.get();
  }

  Scratch(runtime::GpuWorker& on, Index height, Index width) : Scratch(height, width) {
    scope_.emplace(on);
    this->base = on.scratch<T>(this->ld * width);
  }

 private:
  Scratch(Index height, Index width)
      : runtime::Block<T>{{.rows = height, .cols = width, .ld = runtime::aligned_ld(height, sizeof(T))}} {}

  std::unique_ptr<T[]> memory_;
  std::optional<runtime::ScratchScope> scope_;
};

}  // namespace tilery::codelets
