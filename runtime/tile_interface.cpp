#include "runtime/tile_interface.hpp"

#include <starpu.h>

#include <cerrno>

#include "runtime/counters.hpp"
#include "runtime/machine.hpp"

namespace tilery::runtime {
namespace {

struct Registration {
  TileCopy window;
  Index replica_pitch;
};

TileCopy& as_tile(void* interface) { return *static_cast<TileCopy*>(interface); }

void describe_copies(Handle handle, int home, void* argument) {
  const auto& [window, replica_pitch] = *static_cast<Registration*>(argument);
  const TileCopy replica{nullptr, replica_pitch, window.width, window.cols, false};
  for (int node = 0; node < STARPU_MAXNODES; ++node) {
    as_tile(starpu_data_get_interface_on_node(handle, node)) = node == home ? window : replica;
  }
}

starpu_ssize_t allocate(void* interface, unsigned node) {
  TileCopy& tile = as_tile(interface);
  Gpu* gpu = Machine::running()->gpu_of_node(node);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): StarPU gives addresses as integers
  const auto on_host = [&] { return reinterpret_cast<std::byte*>(starpu_malloc_on_node(node, tile.allocation())); };
  tile.data = gpu != nullptr ? gpu->pool().allocate(tile.allocation()) : on_host();
  return tile.data != nullptr ? tile.allocation() : -ENOMEM;
}

void release(void* interface, unsigned node) {
  TileCopy& tile = as_tile(interface);
  if (Gpu* gpu = Machine::running()->gpu_of_node(node)) {
    gpu->pool().release(tile.data, tile.allocation());
  } else {
    starpu_free_on_node(node, reinterpret_cast<std::uintptr_t>(tile.data), tile.allocation());
  }
  tile.data = nullptr;
}

int transfer(void* source, unsigned from_node, void* target, unsigned to_node, void* channel) {
  const TileCopy& from = as_tile(source);
  const TileCopy& to = as_tile(target);
  if (from.data == lost_tile() || to.data == lost_tile()) return 0;
  counters().bytes_moved += from.width * from.cols;

  Gpu* sender = Machine::running()->gpu_of_node(from_node);
  Gpu* receiver = Machine::running()->gpu_of_node(to_node);
  const bool upload = receiver != nullptr;
  if ((sender != nullptr) != upload && channel != nullptr && !(upload ? from : to).pinned) {
    const Transfer request{to.data,    from.data, to.pitch, from.pitch,
                           from.width, from.cols, upload,   Machine::running()->scheduler().cores_are_helping()};
    if ((upload ? receiver : sender)
            ->stage(request, upload ? to_node : from_node, starpu_interface_pending_copies(channel)))
      return -EAGAIN;
  }
  const int code = starpu_interface_copy2d(reinterpret_cast<std::uintptr_t>(from.data), 0, from_node,
                                           reinterpret_cast<std::uintptr_t>(to.data), 0, to_node, from.width, from.cols,
                                           from.pitch, to.pitch, channel);
  if (tracing() && code == -EAGAIN && (sender != nullptr) != upload) {
    (upload ? receiver : sender)->time_copy(upload ? to_node : from_node, upload, from.width * from.cols);
  }
  return code;
}

// StarPU-MPI asks for this as a message starts.
void* address_for_message(void* interface, unsigned /*node*/) {
  if (tracing()) as_tile(interface).message_start = trace_clock();
  return as_tile(interface).data;
}

std::size_t size(Handle handle) { return tile_on(handle, host_node).width * tile_on(handle, host_node).cols; }

starpu_data_interface_ops* operations() {
  static const starpu_data_copy_methods copy_methods{.any_to_any = transfer};
  static starpu_data_interface_ops ops{.register_data_handle = describe_copies,
                                       .allocate_data_on_node = allocate,
                                       .free_data_on_node = release,
                                       .copy_methods = &copy_methods,
                                       .to_pointer = address_for_message,
                                       .get_size = size,
                                       .footprint = [](Handle handle) { return std::uint32_t(size(handle)); },
                                       .interfaceid = static_cast<starpu_data_interface_id>(tile_interface_id()),
                                       .interface_size = sizeof(TileCopy),
                                       .dontcache = 1};  // the GPU's pool is the cache, and serves all sizes
  return &ops;
}

}  // namespace

int tile_interface_id() { return STARPU_MAX_INTERFACE_ID; }  // the first that is not StarPU's

Handle register_tile(const TileCopy& window, unsigned home, Index replica_pitch) {
  Handle handle = nullptr;
  Registration registration{window, replica_pitch};
  starpu_data_register(&handle, static_cast<int>(home), &registration, operations());
  if (tracing()) trace_forget(handle);
  return handle;
}

const TileCopy& tile_on(Handle handle, unsigned node) {
  return as_tile(starpu_data_get_interface_on_node(handle, node));
}

bool valid_on(Handle handle, unsigned node) {
  int valid = 0;
  starpu_data_query_status(handle, static_cast<int>(node), nullptr, &valid, nullptr);
  return valid != 0;
}

void prefetch(Handle handle, unsigned node) {
  if (!valid_on(handle, node)) starpu_data_prefetch_on_node(handle, node, 1);
}

void evict(Handle handle, unsigned node) { starpu_data_evict_from_node(handle, node); }

}  // namespace tilery::runtime
