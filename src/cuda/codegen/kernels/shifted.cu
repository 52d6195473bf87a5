// Copies long runs that are aligned only to a narrow word. A thread writes an aligned 16 bytes of the destination,
// shifted out of two aligned 16 bytes of the source.

// The 16 bytes that start `shift` bytes into `low`, with `high` after it.
template <int WORD> INLINE Bits<16> funnel(Bits<16> low, Bits<16> high, u32 shift) {
    u32 lane[8];
#pragma unroll
    for (int i = 0; i < 4; i++) lane[i] = low.lane[i], lane[i + 4] = high.lane[i];
#pragma unroll
    for (int i = 0; i < 6; i++) lane[i] = shift & 8 ? lane[i + 2] : lane[i];
#pragma unroll
    for (int i = 0; i < 5; i++) lane[i] = WORD <= 4 && shift & 4 ? lane[i + 1] : lane[i];
    Bits<16> value;
#pragma unroll
    for (int i = 0; i < 4; i++) value.lane[i] = WORD < 4 ? __funnelshift_r(lane[i], lane[i + 1], 8 * shift) : lane[i];
    return value;
}

// Stores the bytes of `value` from `begin` to `end`. Both are multiples of WORD.
template <int WORD> INLINE void store_part(u8* to, Bits<16> value, int begin, int end) {
    if (begin == 0 && end == 16) return store<16>(to, value);

    constexpr int PIECE = WORD == 8 ? 8 : 4;
    u32 first = 0, last = 0;
#pragma unroll
    for (int at = 0; at + PIECE <= 16; at += PIECE) {
        Bits<PIECE> piece = part<PIECE>(value, at);
        if (begin <= at && at + PIECE <= end) store<PIECE>(to + at, piece);
        if (at == (begin & ~3)) first = piece.lane[0];
        if (at == (end & ~3)) last = piece.lane[0];
    }

    // What is left is under four bytes at each end.
    if constexpr (WORD < 4) {
#pragma unroll
        for (int at = 0; at + WORD < 4; at += WORD) {
            int head = (begin | 3) + 1 - WORD - at, tail = (end & ~3) + at;
            if ((begin & 3) && head >= begin && head < end)
                store<WORD>(to + head, {{first >> 8 * (4 - WORD - at)}});
            if (tail < end && tail >= begin) store<WORD>(to + tail, {{last >> 8 * at}});
        }
    }
}

template <int WORD, class Offset, int CARRIES> struct Shifted {
    u64 src_span;
    // One less than the alignment of a run's first chunk.
    u32 lead_mask;
    Runs<Offset, Offset, CARRIES> runs;

    INLINE void run(const u8* src, u8* dst, u32 block) const {
        Offset item = (Offset)block * THREADS + threadIdx.x;
        auto chunk = runs(item);
        Offset at = chunk.number * 16 - (((u32)(u64)dst + (u32)chunk.run.to) & lead_mask);
        i64 left = widen(runs.bytes - at);
        int begin = widen(at) < 0 ? -(int)at : 0, end = left < 16 ? (int)left : 16;
        if (item >= runs.items || begin >= end) return;

        u32 shift = ((u32)(u64)src + (u32)(chunk.run.from + at)) & 15;
        i64 from = widen(chunk.run.from + at - shift);
        Bits<16> low = {}, high = {};
        if (is_within(from, src_span - 16)) {
            if (shift + begin < 16) low = load<16>(src + from);
            if (shift + end > 16) high = load<16>(src + from + 16);
        } else {
            low = load_clipped(src, from + shift, src_span);
            shift = 0;
        }
        store_part<WORD>(dst + widen(chunk.run.to + at), funnel<WORD>(low, high, shift), begin, end);
    }
};
