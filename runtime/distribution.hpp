// One call's traffic between ranks. Every rank runs the whole algorithm, on tilings of the whole matrices that have no
// memory. Each step runs on one rank, where its tiles become those of that rank's share, or copies that messages bring.
// All ranks keep the same books, so both ends of a message know of it without a word.
//
// Submission goes in epochs, each of which brings a rank about two panels of its share. The ranks start an epoch
// together, once their work of some epochs before has ended, and drop the copies that the last one did not use. That
// bounds their memory.
#pragma once

#include <deque>
#include <future>
#include <unordered_map>

#include "runtime/buffer_pool.hpp"
#include "runtime/ranks.hpp"
#include "runtime/task.hpp"

namespace tilery::runtime {

class Distribution {
 public:
  /// submit(step) takes a step of this rank. `longest_side` is that of the outputs.
  Distribution(Ranks& ranks, Call& call, Index longest_side, std::function<void(Step)> submit);
  Distribution(const Distribution&) = delete;
  Distribution& operator=(const Distribution&) = delete;
  /// Waits for the messages.
  ~Distribution();

  [[nodiscard]] int me() const { return ranks_.me; }

  /// Gives the tiling of the whole matrix.
  Tiling& add_operand(const View& view, Tiling& local);

  /// For all ranks to call. A step on ordinary matrices alone runs on each.
  void place(Step step, bool urgent);

  /// Makes ordinary tiles those of one rank on all.
  void broadcast(const RawTiles& tiles, int from);

  /// Of a column of tiles: whether several ranks hold it, and for one of its rows, the holder and the row's position
  /// in that rank's part().
  [[nodiscard]] bool crosses_ranks(const RawTiles& column) const;
  [[nodiscard]] std::pair<int, Index> locate(const RawTiles& column, Index row) const;

  /// This rank's part of a column of tiles. All ranks call it, before they change the column.
  RawTiles part(const RawTiles& column);

  /// For all ranks to call, when one takes temporary memory.
  void load(int rank, Index elements);

  /// Memory of this rank, for the steps that hold it.
  [[nodiscard]] std::shared_ptr<Tiling> temporary(Index rows, Index cols, Index element, bool one_handle) const;

  /// For all ranks to call; `tiling` counts only on the two ends.
  void transfer(int from, int to, const std::shared_ptr<Tiling>& tiling, Index index = 0);

 private:
  struct Copy {
    int rank;
    Index epoch;                     // of its last use
    std::shared_ptr<Tiling> tiling;  // null on other ranks
  };

  // Rows and columns count tiles, as they are stored.
  struct Spread {
    Spread(const View& view, Tiling& share);

    const detail::Layout& layout;
    Tiling whole;
    Tiling& local;
    Cycle down, across;
    std::unordered_map<Index, std::vector<Copy>> copies;  // by the tile's index

    [[nodiscard]] int holder(Index row, Index col) const;
    [[nodiscard]] int holder(const RawTiles& tiles) const;
    [[nodiscard]] bool on_one_rank(const RawTiles& tiles) const;
    [[nodiscard]] Index local_index(Index row, Index col) const {
      return local.index(down.local(row), across.local(col));
    }
    /// Of a rank's tiles among these.
    [[nodiscard]] RawTiles part(const RawTiles& tiles, int rank) const;
  };

  [[nodiscard]] const Spread* find(const RawTiles& tiles) const;
  [[nodiscard]] Spread* find(const RawTiles& tiles);
  [[nodiscard]] int choose_rank(const Step& step) const;
  std::shared_ptr<Tiling> fetch(Spread& matrix, const RawUse& use, int rank);
  void move_tiles(const Spread& matrix, const RawTiles& tiles, int rank, const std::shared_ptr<Tiling>& copy,
                  bool back);
  void drop_copies(Spread& matrix, const RawTiles& tiles);
  void open_epoch();
  void begin_epoch_if_due();

  Ranks& ranks_;
  Call& call_;
  std::function<void(Step)> submit_;
  std::deque<Spread> matrices_;
  bool urgent_ = false;

  Index budget_;               // elements that a rank gets in an epoch
  std::vector<Index> loaded_;  // so far, by rank
  std::shared_ptr<BufferPool> buffers_;
  Index epoch_ = 0;
  bool epoch_is_due_ = false;
  std::shared_ptr<void> token_;  // held by the epoch's tasks and messages
  std::deque<std::future<void>> epoch_ends_;
};

}  // namespace tilery::runtime
