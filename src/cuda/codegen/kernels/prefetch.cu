// Each block of the tile kernel prefetches into the L2 cache for a later block, on Hopper and later.

// Prefetches the aligned 16-byte chunks that lie within these bytes.
INLINE void prefetch_within(const u8* start, u32 bytes) {
#if __CUDA_ARCH__ >= 900
    u32 lead = -(u32)(u64)start & 15;
    if (bytes >= lead + 16)
        asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(start + lead), "r"((bytes - lead) & ~15));
#elif defined(EMULATED)
    check_address(start, bytes);
#endif
}

INLINE void prefetch_sector(const u8* within) {
#if __CUDA_ARCH__ >= 900
    asm volatile("prefetch.global.L2 [%0];" ::"l"(within));
#elif defined(EMULATED)
    check_address(within, 1);
#endif
}

// The flags save the compile time of the parts that a kernel does not use.
template <bool USED, bool DST, class Offset, int CARRIES> struct Prefetch {
    static constexpr bool IS_USED = USED, HAS_DST = DST;

    // How far ahead the later block is, and how many blocks have one.
    u32 distance, blocks, src_runs;
    // The cache must read a sector that is written in part, and does that far faster beforehand. Either a whole run of
    // the destination has such sectors, or only its ends.
    u32 dst_runs, dst_bytes, is_whole, slide;
    IndexMap<u32, Offset, CARRIES> dst_map;

    // The last threads do this, as they have the fewest loads.
    INLINE u32 first_run() const { return THREADS - 1 - threadIdx.x; }

    INLINE bool has_work(u32 block) const {
        return block < blocks && (first_run() < src_runs || first_run() < dst_runs);
    }

    // Reads at odd pitches are faster if each 256-byte burst is fetched whole, and once. So both ends of a run are
    // rounded up to a burst, and the preceding tile prefetches the bytes that this skips.
    INLINE void prefetch_src(const u8* src, i64 span, i64 from, u32 bytes) const {
        i64 end = from + bytes;
        from += -((u32)(u64)src + (u32)from) & 255;
        end += -((u32)(u64)src + (u32)end) & 255;
        if (from >= 0 && end <= span) prefetch_within(src + from, end - from);
    }

    INLINE void prefetch_dst(const u8* dst, Origin origin) const {
#pragma unroll 1
        for (u32 run = first_run(); run < dst_runs; run += THREADS) {
            const u8* start = dst + origin.to + widen(dst_map(origin.along[1] * slide + run).to);
            if (is_whole) prefetch_within(start, dst_bytes);
            if (!is_whole && (u64)start % 32) prefetch_sector(start);
            if (!is_whole && (u64)(start + dst_bytes) % 32) prefetch_sector(start + dst_bytes - 1);
        }
    }
};
