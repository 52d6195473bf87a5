// Copies through shared memory. A block stages one box of the view in the source's order, 16 aligned bytes at a time,
// and gathers it in the destination's order.
//
// Every stride in shared memory equals its stride in the source modulo 16. Aligned chunks therefore stay aligned
// whatever the source's pitch, and a word's shared address stays linear in its indices.
//
// A chain is several axes that continue each other on one side, and a tile may start anywhere along it. An index map on
// the other side covers the whole chain, and slides to the tile: `slide` of its items make one step.

extern __shared__ uint4 shared_memory[];

// Permutes the 16-byte chunks within each 128 bytes, to spread a gather over the banks.
struct Swizzle {
    u32 shift, mask;

    INLINE u8* operator()(u32 address) const { return (u8*)shared_memory + (address ^ (address >> shift & mask)); }
};

template <int WORD, int COUNT>
INLINE void gather(Bits<WORD> (&words)[COUNT], Swizzle swizzle, u32 base, const u32 (&offsets)[COUNT]) {
#pragma unroll
    for (int i = 0; i < COUNT; i++) words[i] = load<WORD>(swizzle(base + offsets[i]));
}

// A staged tile, as the stores see it.
template <class Epilogue> struct Staged {
    const Epilogue& epilogue;
    typename Epilogue::Positions positions;
    Swizzle swizzle;
    // Where the stores' maps start in shared memory, and in the destination.
    u32 start;
    u8* dst;
    Origin origin;
};

// Without ALIGNED, the source's runs are widened to whole chunks, and clipped to the source's span.
template <class Epilogue, bool ALIGNED, class Offset, int CARRIES, class Origins, class Prefetcher, class Stores>
struct Tile {
    Epilogue epilogue;
    u64 src_span;
    Swizzle swizzle;
    Origins tiling;
    Prefetcher prefetch;
    u32 slide;
    // What a step along each chain adds to the shared addresses, beyond what the stores' maps do.
    u32 shared_steps[2];
    Runs<u32, Offset, CARRIES> loads;
    Stores stores;

    INLINE void prefetch_tile(const u8* src, const u8* dst, Origin later) const {
#pragma unroll 1
        for (u32 run = prefetch.first_run(); run < prefetch.src_runs; run += THREADS) {
            i64 from = later.from + widen(loads.map(later.along[0] * slide + run).from);
            prefetch.prefetch_src(src, src_span, from, loads.bytes);
        }
        if constexpr (Prefetcher::HAS_DST) prefetch.prefetch_dst(dst, later);
    }

    INLINE void run(const u8* src, u8* dst, u32 block) const {
        Origin origin = tiling(block);
        auto positions = epilogue.of_block(block);
        u32 first_row = origin.along[0] * slide, address = (u32)(u64)src + (u32)origin.from;
        OffsetPair<Offset> first = loads.map(first_row);
        u32 start = (ALIGNED ? 0 : (address + (u32)first.from) & 15) - (u32)first.to;
        u32 items = epilogue.is_any_read(positions) ? loads.items : 0;
#pragma unroll 1
        for (u32 item = threadIdx.x; item < items; item += THREADS) {
            auto chunk = loads(item, first_row);
            int at = chunk.number * 16 - (ALIGNED ? 0 : (address + (u32)chunk.run.from) & 15);
            if (!ALIGNED && at >= (int)loads.bytes) continue;
            i64 from = origin.from + widen(chunk.run.from + at);
            u8* to = swizzle(start + (u32)chunk.run.to + at);
            if (ALIGNED || is_within(from, src_span)) stage(to, src + from);
            else if ((u64)from + 15 < src_span + 15) store<16>(to, load_clipped(src, from, src_span));
        }
        if constexpr (Prefetcher::IS_USED)
            if (prefetch.has_work(block)) prefetch_tile(src, dst, tiling(block + prefetch.distance));
        finish_staging();
        __syncthreads();
        start += origin.along[0] * shared_steps[0] + origin.along[1] * shared_steps[1];
        stores.run(Staged<Epilogue>{epilogue, positions, swizzle, start, dst + origin.to, origin});
    }
};
