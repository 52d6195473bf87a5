// From a flat index to byte offsets. Each value in these structs is a literal or a kernel argument, and the
// compiler folds the literals.

INLINE u32 high_product(u32 a, u32 b) { return __umulhi(a, b); }
INLINE u64 high_product(u64 a, u64 b) { return __umul64hi(a, b); }

// Offsets are computed unsigned, so that they may wrap on the way, and are used signed.
INLINE i64 widen(u32 offset) { return (int)offset; }
INLINE i64 widen(u64 offset) { return (i64)offset; }

// Division by multiplication, for dividends whose top bit is clear.
template <class Index> struct Divisor {
    Index multiplier;
    u32 shift;
    // Always a literal. A single shift folds into the code around it.
    bool is_power_of_two;

    INLINE Index quotient(Index dividend) const {
        return (is_power_of_two ? dividend : high_product(2 * dividend, multiplier)) >> shift;
    }
};

// The offsets at which one item is read and written.
template <class Offset> struct OffsetPair {
    Offset from, to;
};

// Nested loops, flattened: each time a loop wraps, the offsets advance by that loop's jump. No remainder is needed, and
// the divisions are independent. Each use of a map adds 1 to 2 ms of compile time.
template <class Index, class Offset, int CARRIES> struct IndexMap {
    struct Carry {
        Divisor<Index> period;
        OffsetPair<Offset> jump;
    };

    OffsetPair<Offset> start, step;
    Carry carries[CARRIES ? CARRIES : 1];

    INLINE OffsetPair<Offset> operator()(Index index) const {
        Offset from = start.from + index * step.from, to = start.to + index * step.to;
#pragma unroll
        for (int i = 0; i < CARRIES; i++) {
            Offset wraps = carries[i].period.quotient(index);
            from += wraps * carries[i].jump.from, to += wraps * carries[i].jump.to;
        }
        return {from, to};
    }
};

// Contiguous runs, cut into chunks: item `i` is chunk `i % chunks` of run `i / chunks`, counting from `first_run`.
template <class Index, class Offset, int CARRIES> struct Runs {
    struct Chunk {
        OffsetPair<Offset> run;
        Index number;
    };

    Index items, bytes, chunks;
    Divisor<Index> by_chunks;
    IndexMap<Index, Offset, CARRIES> map;

    INLINE Chunk operator()(Index item, Index first_run = 0) const {
        Index run = by_chunks.quotient(item);
        return {map(first_run + run), item - run * chunks};
    }
};

// Where a block's tile lies, and whether it is the first or last along the first cut.
struct Origin {
    i64 from, to;
    // The steps to the tile along the destination's chain, and along the source's.
    u32 along[2];
    bool is_first, is_last;
};

// The last tile along an axis is moved back to end with the axis, so every tile is whole and nothing is predicated.
// Where two tiles overlap, both write the same bytes.
template <class Offset, int CARRIES> struct Tiling {
    // An axis that the tile extends along but does not cover.
    struct Cut {
        // By the blocks from one tile to the next along the axis, and by those that cover it.
        Divisor<u32> by_step, by_period;
        u32 tiles;
        OffsetPair<Offset> last_tile_shift;
        // Along a chain, the steps from one tile to the next, and to the last.
        u32 step, last;
    };

    IndexMap<u32, Offset, CARRIES> map;
    Cut cuts[2];

    INLINE Origin operator()(u32 block) const {
        OffsetPair<Offset> pair = map(block);
        u32 tile[2], along[2];
#pragma unroll
        for (int i = 0; i < 2; i++) {
            tile[i] = cuts[i].by_step.quotient(block) - cuts[i].by_period.quotient(block) * cuts[i].tiles;
            if (tile[i] + 1 == cuts[i].tiles)
                pair.from += cuts[i].last_tile_shift.from, pair.to += cuts[i].last_tile_shift.to;
            along[i] = min(tile[i] * cuts[i].step, cuts[i].last);
        }
        return {widen(pair.from), widen(pair.to), {along[0], along[1]}, tile[0] == 0, tile[0] + 1 == cuts[0].tiles};
    }
};
