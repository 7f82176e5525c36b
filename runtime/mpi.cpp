// The only file that calls MPI. Its references are weak, so a program that does not link MPI never loads it.
#include <starpu_mpi.h>

#include <numeric>
#include <thread>

#include "runtime/machine.hpp"
#include "runtime/network.hpp"
#include "runtime/tile_interface.hpp"

#pragma weak MPI_Abort
#pragma weak MPI_Comm_dup
#pragma weak MPI_Comm_f2c
#pragma weak MPI_Comm_free
#pragma weak MPI_Comm_rank
#pragma weak MPI_Comm_set_errhandler
#pragma weak MPI_Comm_size
#pragma weak MPI_Finalized
#pragma weak MPI_Iallgather
#pragma weak MPI_Iallgatherv
#pragma weak MPI_Igatherv
#pragma weak MPI_Query_thread
#pragma weak MPI_Test
#pragma weak MPI_Type_commit
#pragma weak MPI_Type_create_hvector
#pragma weak MPI_Type_free
#pragma weak ompi_mpi_byte
#pragma weak ompi_mpi_char
#pragma weak ompi_mpi_comm_world
#pragma weak ompi_mpi_errors_are_fatal
#pragma weak ompi_mpi_int

namespace tilery::runtime {
namespace {

bool finalized() {
  int answer = 0;
  MPI_Finalized(&answer);
  return answer != 0;
}

// MPI_Wait would spin on a core that a worker needs.
void wait_for(MPI_Request& request) {
  constexpr int eager_polls = 50;
  int done = 0;
  for (int poll = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0; ++poll) {
    if (poll >= eager_polls)
      std::this_thread::sleep_for(std::chrono::microseconds(std::min(10 * (poll - eager_polls), 1000)));
  }
}

// MPI reads and writes a tile where it lies.
int describe_tile(Handle handle, unsigned node, MPI_Datatype* type) {
  const TileCopy& tile = tile_on(handle, node);
  MPI_Type_create_hvector(static_cast<int>(tile.cols), static_cast<int>(tile.width), tile.pitch, MPI_BYTE, type);
  return MPI_Type_commit(type);
}

// StarPU-MPI's thread shares the cores with the workers. While they have tasks it looks only now and then, except that
// a message on its way needs both of its ends to be awake.
int microseconds_to_nap(double idle, int in_flight) {
  constexpr int brief = 20, long_while = 200;
  if (in_flight != 0) return idle < long_while ? 0 : brief / 2;
  if (idle < brief) return 0;
  return Machine::running()->scheduler().cores_have_work() ? long_while : brief;
}

// An error of MPI itself ends the job, so no status is checked here.
class MpiNetwork final : public Network {
 public:
  explicit MpiNetwork(MPI_Comm original) {
    MPI_Comm_dup(original, &communicator_);
    MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(communicator_, &rank_);
    MPI_Comm_size(communicator_, &size_);
  }

  ~MpiNetwork() override {
    if (!finalized()) MPI_Comm_free(&communicator_);
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int rank_in_world() const override {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
  }
  [[nodiscard]] int size() const override { return size_; }

  // NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): wait_for() ends the requests
  std::vector<std::string> exchange(std::string_view mine, std::optional<int> receiver) override {
    if (finalized()) throw InvalidSetting("a distributed matrix cannot be used after MPI_Finalize");
    const auto length = static_cast<int>(mine.size());
    auto lengths = insist([&] { return std::vector<int>(size_ + 1); }), offsets = insist([&] { return lengths; });
    MPI_Request request{};
    MPI_Iallgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, communicator_, &request);
    wait_for(request);
    std::exclusive_scan(lengths.begin(), lengths.end(), offsets.begin(), 0);
    auto texts = insist([&] { return std::vector<std::string>(size_); });
    if (offsets.back() == 0) return texts;

    auto all = insist([&] { return std::string(receiver.value_or(rank_) == rank_ ? offsets.back() : 0, '\0'); });
    if (!receiver) {
      MPI_Iallgatherv(mine.data(), length, MPI_CHAR, all.data(), lengths.data(), offsets.data(), MPI_CHAR,
                      communicator_, &request);
    } else {
      MPI_Igatherv(mine.data(), length, MPI_CHAR, all.data(), lengths.data(), offsets.data(), MPI_CHAR, *receiver,
                   communicator_, &request);
    }
    wait_for(request);
    for (int rank = 0; rank < size_ && !all.empty(); ++rank) {
      insist([&] { texts[rank] = all.substr(offsets[rank], lengths[rank]); });
    }
    return texts;
  }
  // NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

  void start_messages() override {
    const SignalsBlocked blocked;
    starpu_mpi_nap_hook = microseconds_to_nap;
    starpu_mpi_init_comm(nullptr, nullptr, 0, communicator_);
    starpu_mpi_interface_datatype_node_register(static_cast<starpu_data_interface_id>(tile_interface_id()),
                                                describe_tile, [](MPI_Datatype* type) { MPI_Type_free(type); });
    MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_ARE_FATAL);
  }

  void stop_messages() override { starpu_mpi_shutdown_comm(communicator_); }

  void send(Handle tile, int to, Index tag, bool urgent, Callback done, void* argument) override {
    starpu_mpi_isend_detached_prio(tile, to, tag, urgent ? 1 : 0, communicator_, done, argument);
  }

  void receive(Handle tile, int from, Index tag, Callback done, void* argument) override {
    starpu_mpi_irecv_detached(tile, from, tag, communicator_, done, argument);
  }

  void abort() override { MPI_Abort(communicator_, 3); }

 private:
  MPI_Comm communicator_{};
  int rank_ = 0, size_ = 0;
};

}  // namespace

std::unique_ptr<Network> open_network(int communicator) {
  if (&MPI_Query_thread == nullptr) throw InvalidSetting("Grid: MPI must be loaded before Tilery, or with it");
  int level = 0;
  MPI_Query_thread(&level);
  if (level != MPI_THREAD_MULTIPLE) {
    throw InvalidSetting("Grid: MPI must be started by MPI_Init_thread, with MPI_THREAD_MULTIPLE");
  }
  return std::make_unique<MpiNetwork>(MPI_Comm_f2c(communicator));
}

}  // namespace tilery::runtime
