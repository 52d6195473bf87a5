// Padding and conversion, applied to words before they are stored.

// An operation computes each word of the destination. `table` holds the words of the fill value, and then any other
// arguments. `index` is the last predicate's position, if the operation has a predicate of its own.

template <int WORD> INLINE Bits<WORD> load_entry(const u32* table, u32 index) {
    constexpr int LANES = (WORD + 3) / 4;
    Bits<WORD> value;
#pragma unroll
    for (int i = 0; i < LANES; i++) value.lane[i] = table[index * LANES + i];
    return value;
}

// With SPLIT, an element is several words, and the predicate selects one.
template <int WORD, bool SPLIT> struct Identity {
    static constexpr int IN = WORD, OUT = WORD, PREDICATES = SPLIT;
    static INLINE Bits<OUT> apply(Bits<IN> word, const u32*, u32) { return word; }
    static INLINE Bits<OUT> fill(const u32* table, u32 index) { return load_entry<OUT>(table, SPLIT ? index : 0); }
};

// A predicate tests a position that is affine in the indices. Where one of the first SRC_COUNT is out of range,
// the fill value is written; where one of the next DST_COUNT is, nothing is.
template <class Op, int SRC_COUNT, int DST_COUNT, class Index, class Offset, int BLOCK_CARRIES, int CARRIES>
struct PredicatedEpilogue {
    static constexpr int IN = Op::IN, OUT = Op::OUT, PREDICATES = SRC_COUNT + DST_COUNT + Op::PREDICATES;
    static constexpr int SLOTS = PREDICATES ? PREDICATES : 1;

    struct Predicate {
        Offset limit;
        IndexMap<Index, Offset, CARRIES> words;
        // Only in a tile kernel: a tile's first position, and the lowest and highest from there.
        Tiling<Offset, BLOCK_CARRIES> blocks;
        Offset lowest, highest;
    };

    struct Positions {
        Offset of[SLOTS];

        INLINE Positions plus(Positions other, int times = 1) const {
#pragma unroll
            for (int i = 0; i < PREDICATES; i++) other.of[i] = of[i] + times * other.of[i];
            return other;
        }
    };

    Predicate predicates[SLOTS];
    const u32* table;

    template <class Position> INLINE Positions evaluate(Position position) const {
        Positions positions = {};
#pragma unroll
        for (int i = 0; i < PREDICATES; i++) positions.of[i] = position(predicates[i]);
        return positions;
    }

    // A word's positions are the sum of its tile's and its own within the tile.
    INLINE Positions of_block(u32 block) const {
        return evaluate([=](const Predicate& it) { return it.blocks(block).from; });
    }
    INLINE Positions of_word(Index word) const {
        return evaluate([=](const Predicate& it) { return it.words(word).from; });
    }
    // From a word to the next along the innermost axis.
    INLINE Positions step() const { return evaluate([](const Predicate& it) { return it.words.step.from; }); }

    template <int FIRST, int COUNT> INLINE bool is_in_range(Positions positions) const {
        bool all = true;
#pragma unroll
        for (int i = FIRST; i < FIRST + COUNT; i++) all &= positions.of[i] < predicates[i].limit;
        return all;
    }

    INLINE bool is_read(Positions positions) const { return is_in_range<0, SRC_COUNT>(positions); }

    // False only if the tile that starts there is all fill.
    INLINE bool is_any_read(Positions tile) const {
        bool any = true;
#pragma unroll
        for (int i = 0; i < SRC_COUNT; i++)
            any &= widen(tile.of[i] + predicates[i].highest) >= 0 &&
                   widen(tile.of[i] + predicates[i].lowest) < (i64)predicates[i].limit;
        return any;
    }

    // Writes words that are adjacent in the destination, and aligned as a whole.
    template <int COUNT>
    INLINE void write(u8* to, const Bits<IN> (&words)[COUNT], const Positions (&positions)[COUNT]) const {
        Bits<OUT> results[COUNT];
        bool is_whole = true;
#pragma unroll
        for (int i = 0; i < COUNT; i++) {
            u32 index = positions[i].of[SLOTS - 1];
            Bits<OUT> value = Op::apply(words[i], table, index), fill = Op::fill(table, index);
            results[i] = is_read(positions[i]) ? value : fill;
            is_whole &= is_in_range<SRC_COUNT, DST_COUNT>(positions[i]);
        }
        if (is_whole) return store(to, join_words(results));
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            if (is_in_range<SRC_COUNT, DST_COUNT>(positions[i])) store(to + i * OUT, results[i]);
    }
};
