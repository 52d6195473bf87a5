// Copies aligned words straight from global memory to global memory. Each thread starts all its loads before it stores.

template <class Epilogue, int ITEMS, class Offset, int CARRIES> struct Direct {
    Epilogue epilogue;
    Offset items;
    IndexMap<Offset, Offset, CARRIES> map;

    INLINE void run(const u8* src, u8* dst, u32 block) const {
        Offset first = (Offset)block * (THREADS * ITEMS) + threadIdx.x;
        Bits<Epilogue::IN> words[ITEMS][1] = {};
        typename Epilogue::Positions positions[ITEMS][1];
        Offset to[ITEMS];
#pragma unroll
        for (int i = 0; i < ITEMS; i++) {
            Offset item = first + i * THREADS;
            OffsetPair<Offset> pair = map(item);
            to[i] = pair.to;
            positions[i][0] = epilogue.of_word(item);
            if (item < items && epilogue.is_read(positions[i][0]))
                words[i][0] = load<Epilogue::IN>(src + widen(pair.from));
        }
#pragma unroll
        for (int i = 0; i < ITEMS; i++)
            if (first + i * THREADS < items) epilogue.write(dst + widen(to[i]), words[i], positions[i]);
    }
};
