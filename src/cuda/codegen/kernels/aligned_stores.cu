// The second half of the tile kernel, where the destination is aligned.

// Transposes the square of narrow words that 4 / WORD lanes hold.
template <int WORD> INLINE void transpose(Bits<4>* lanes) {
    constexpr int HALF = 2 / WORD;
#pragma unroll
    for (int i = 0; i < HALF; i++) {
        u32 a = lanes[i].lane[0], b = lanes[i + HALF].lane[0];
        lanes[i] = {{__byte_perm(a, b, 0x5410)}}, lanes[i + HALF] = {{__byte_perm(a, b, 0x7632)}};
    }
#pragma unroll
    for (int i = 0; i < 4 && WORD == 1; i += 2) {
        u32 a = lanes[i].lane[0], b = lanes[i + 1].lane[0];
        lanes[i] = {{__byte_perm(a, b, 0x6240)}}, lanes[i + 1] = {{__byte_perm(a, b, 0x7351)}};
    }
}

// Writes a tile whose destination runs are whole aligned chunks of COUNT words.
//
// With TRANSPOSED, each shared read takes four bytes, which belong to chunks `transpose_step` apart. Without LINEAR, a
// chunk may cross axes; the number of active threads is then such that each encounters only one pattern of crossings.
template <int COUNT, bool TRANSPOSED, bool LINEAR, class Offset, int CARRIES> struct AlignedStores {
    u32 items, active_threads, slide;
    Offset transpose_step;
    IndexMap<u32, Offset, CARRIES> map;

    template <class Epilogue> INLINE void run(Staged<Epilogue> tile) const {
        if (threadIdx.x >= active_threads) return;
        const Epilogue& epilogue = tile.epilogue;
        u32 first = threadIdx.x * COUNT, offsets[COUNT];
        typename Epilogue::Positions deltas[COUNT], positions[COUNT];
#pragma unroll
        for (int i = 0; i < COUNT; i++) {
            offsets[i] = LINEAR ? i * map.step.from : map(first + i).from;
            deltas[i] = LINEAR ? tile.positions.plus(epilogue.step(), i)
                              : tile.positions.plus(epilogue.of_word(first + i)).plus(epilogue.of_word(first), -1);
        }

        // The map gives the offset of each item's first word.
#pragma unroll
        for (int i = COUNT - 1; i >= 0; i--) offsets[i] -= offsets[0];

        u32 skipped = tile.origin.along[1] * slide;
#pragma unroll 1
        for (u32 item = threadIdx.x; item < items; item += active_threads) {
            OffsetPair<Offset> pair = map(skipped + item * COUNT);
            if constexpr (TRANSPOSED) {
                constexpr int PER_READ = 4 / Epilogue::IN;
                Bits<4> lanes[COUNT], row[COUNT / PER_READ];
                gather(lanes, tile.swizzle, tile.start + pair.from, offsets);
#pragma unroll
                for (int i = 0; i < COUNT; i += PER_READ) transpose<Epilogue::IN>(lanes + i);
#pragma unroll
                for (int index = 0; index < PER_READ; index++) {
#pragma unroll
                    for (int i = 0; i < COUNT / PER_READ; i++) row[i] = lanes[i * PER_READ + index];
                    store(tile.dst + widen(pair.to + index * transpose_step), join_words(row));
                }
            } else {
                Bits<Epilogue::IN> words[COUNT];
                gather(words, tile.swizzle, tile.start + pair.from, offsets);
#pragma unroll
                for (int i = 0; i < COUNT; i++) positions[i] = deltas[i].plus(epilogue.of_word(item * COUNT));
                epilogue.write(tile.dst + widen(pair.to), words, positions);
            }
        }
    }
};
