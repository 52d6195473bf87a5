// The second half of the tile kernel, where the destination is not aligned.

// Writes a tile whose destination runs start anywhere: first the aligned chunks of COUNT words, then the words left
// at the ends. The SEGMENT words from any start cross at most one axis, the shortest of which has `first_extent`.
//
// A sector written in two parts costs more than one written whole. So where tiles overlap along the runs, each leaves
// the partial sector at either end to its neighbour. Whole units of 64 or 128 bytes were no faster than sectors.
template <int COUNT, int SEGMENT, class Offset, int RUN_CARRIES, int CARRIES> struct UnalignedStores {
    u32 is_overlapping, run_count, first_extent, word_slide, run_slide;
    IndexMap<u32, u32, RUN_CARRIES> along_run;
    Runs<u32, Offset, CARRIES> runs;

    template <int WORDS, class Epilogue>
    INLINE void write(Staged<Epilogue> tile, u32 run, OffsetPair<Offset> pair, u32 word) const {
        u32 first = tile.origin.along[0] * word_slide + word;
        u32 offsets[WORDS], step = along_run.step.from, before = along_run(first).from;
        typename Epilogue::Positions positions[WORDS];
        constexpr int EACH = RUN_CARRIES && SEGMENT < WORDS ? SEGMENT : WORDS;
#pragma unroll
        for (int at = 0; at < WORDS; at += EACH) {
            u32 next = along_run(first + at + EACH).from, after = next - EACH * step;
            u32 left = (along_run.carries[0].period.quotient(first + at) + 1) * first_extent - (first + at);
#pragma unroll
            for (int i = 0; i < EACH; i++) {
                offsets[at + i] = (!RUN_CARRIES || i == 0 || i < left ? before : after) + i * step;
                u32 index = run * (runs.bytes / Epilogue::OUT) + word + at + i;
                positions[at + i] = tile.positions.plus(tile.epilogue.of_word(index));
            }
            before = next;
        }
        Bits<Epilogue::IN> words[WORDS];
        gather(words, tile.swizzle, tile.start + pair.from, offsets);
        tile.epilogue.write(tile.dst + widen(pair.to + word * Epilogue::OUT), words, positions);
    }

    template <class Epilogue> INLINE void run(Staged<Epilogue> tile) const {
        constexpr u32 WORD = Epilogue::OUT, CHUNK = WORD * COUNT, SECTOR = 32;
        bool has_head = !is_overlapping || tile.origin.is_first, has_tail = !is_overlapping || tile.origin.is_last;
        u32 first_run = tile.origin.along[1] * run_slide;
#pragma unroll 1
        for (u32 item = threadIdx.x; item < runs.items; item += THREADS) {
            auto chunk = runs(item, first_run);
            u32 address = (u32)(u64)tile.dst + (u32)chunk.run.to;
            u32 at = (-address & (has_head ? CHUNK - 1 : SECTOR - 1)) + chunk.number * CHUNK;
            u32 end = runs.bytes - (has_tail ? 0 : (address + runs.bytes) % SECTOR);
            if (at + CHUNK <= end) write<COUNT>(tile, runs.by_chunks.quotient(item), chunk.run, at / WORD);
        }
        if (COUNT == 1 || !(has_head || has_tail)) return;
#pragma unroll 1
        for (u32 item = threadIdx.x; item < run_count * COUNT; item += THREADS) {
            u32 run = item / COUNT, index = item % COUNT;
            OffsetPair<Offset> pair = runs.map(first_run + run);
            u32 address = (u32)(u64)tile.dst + (u32)pair.to;
            if (has_head && index < -address % CHUNK / WORD) write<1>(tile, run, pair, index);
            if (has_tail && index < (address + runs.bytes) % CHUNK / WORD)
                write<1>(tile, run, pair, runs.bytes / WORD - 1 - index);
        }
    }
};
