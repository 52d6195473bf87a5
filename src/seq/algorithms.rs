//! In-place `const fn` algorithms over slices, from which both sequences and layouts are computed.
//!
//! The caller validates lengths and indices, and reports its own errors. A `const fn` cannot take a closure or use
//! `for`, so what needs a loop body is a macro. Calls are avoided in loops: each one is slow in const evaluation.

use super::MAX_LEN;

/// `for $index in $start..$end { $body }`. The label makes `continue`, which would skip the increment, an error.
macro_rules! const_for {
    ($start:tt..$end:expr, |$index:ident| $body:expr) => {{
        let mut $index: usize = $start;
        let end = $end;
        while $index < end {
            #[allow(unused_labels)]
            'body: {
                $body
            }
            $index += 1;
        }
    }};
}
pub(crate) use const_for;

/// The state of a scan. The caller combines `total` with the value at [`scan_index`], stores the result in `total`,
/// and increments `count`, until that is `len`.
#[derive(Clone, Copy)]
pub(crate) struct Scan<T> {
    /// The exclusive result at the current index, which is also the inclusive result at the previous one.
    pub total: T,
    pub count: usize,
    pub len: usize,
    pub is_reverse: bool,
}

/// The current index of a [`Scan`]. If it were stored instead, the optimiser would not fold partly static layouts.
macro_rules! scan_index {
    ($scan:expr) => {
        if $scan.is_reverse { $scan.len - 1 - $scan.count } else { $scan.count }
    };
}
pub(crate) use scan_index;

/// `$a.saturating_mul($b)` for non-negative operands, without its nested calls.
macro_rules! saturating_mul {
    ($integer:ty, $a:expr, $b:expr) => {
        if let (product, false) = $a.overflowing_mul($b) { product } else { <$integer>::MAX }
    };
}
pub(crate) use saturating_mul;

/// Scans the first `$len` of `$factors` under multiplication in the type `$integer`, and returns the total. `$body`
/// receives each exclusive product, and may replace it. Over a shape in reverse, the products are its row-major
/// strides and the total is its size.
///
/// The multiplication is [`saturating_mul`], unless a last argument gives another.
macro_rules! scan_products {
    ($integer:ty, $factors:expr, $len:expr, $is_reverse:expr, |$index:ident, $product:ident| $body:expr) => {
        scan_products!($integer, $factors, $len, $is_reverse, |$index, $product| $body, |a, b| {
            $crate::seq::algorithms::saturating_mul!($integer, a, b)
        })
    };
    (
        $integer:ty, $factors:expr, $len:expr, $is_reverse:expr,
        |$index:ident, $product:ident| $body:expr, |$a:ident, $b:ident| $multiply:expr
    ) => {{
        let mut scan =
            $crate::seq::algorithms::Scan::<$integer> { total: 1, count: 0, len: $len, is_reverse: $is_reverse };
        while scan.count < scan.len {
            #[allow(unused_mut, reason = "only some bodies replace the product")]
            let ($index, mut $product) = ($crate::seq::algorithms::scan_index!(scan), scan.total);
            $body;
            let ($a, $b) = ($product, $factors[$index] as $integer);
            (scan.total, scan.count) = ($multiply, scan.count + 1);
        }
        scan.total
    }};
}
pub(crate) use scan_products;

/// The product of `values`. Its magnitude saturates at `u64::MAX`, which is out of range for an `i64`.
#[inline(always)]
pub(crate) const fn product(values: &[i64]) -> i128 {
    let (mut magnitude, mut is_negative) = (1u64, false);
    const_for!(0..values.len(), |i| {
        let value = values[i] as i128;
        magnitude = saturating_mul!(u64, magnitude, if value < 0 { -value } else { value } as u64);
        is_negative ^= value < 0;
    });
    if is_negative { -(magnitude as i128) } else { magnitude as i128 }
}

#[inline(always)]
pub(crate) const fn contains(values: &[i64], value: i64) -> bool {
    const_for!(0..values.len(), |i| if values[i] == value {
        return true;
    });
    false
}

/// Copies the first `len` items of `src` into `dst`, starting at index `start` of `dst`.
#[inline(always)]
pub(crate) const fn copy<T: Copy>(src: &[T], len: usize, dst: &mut [T], start: usize) {
    const_for!(0..len, |i| dst[start + i] = src[i]);
}

/// Replaces `removed` of the first `len` items, starting at `start`, by `added` copies of `filler`.
#[inline(always)]
pub(crate) const fn splice<T: Copy>(items: &mut [T], len: usize, [start, removed, added]: [usize; 3], filler: T) {
    let tail_len = len - start - removed;
    const_for!(0..tail_len, |moved| {
        let i = start + if added > removed { tail_len - 1 - moved } else { moved };
        // Without the store of `filler`, the loop becomes a `memmove`, which blocks constant propagation.
        let item = items[i + removed];
        items[i + removed] = filler;
        items[i + added] = item;
    });
    const_for!(start..start + added, |i| items[i] = filler);
}

#[inline(always)]
pub(crate) const fn reverse<T: Copy>(items: &mut [T], mut len: usize) {
    const_for!(0..len / 2, |i| {
        len -= 1;
        (items[i], items[len]) = (items[len], items[i]);
    });
}

/// Sets `dst[i] = src[indices[i]]` for each entry of `indices`.
#[inline(always)]
pub(crate) const fn gather<T: Copy>(src: &[T], indices: &[i64], dst: &mut [T]) {
    const_for!(0..indices.len(), |i| dst[i] = src[indices[i] as usize]);
}

/// One step of a stable insertion sort: adds `entry` to the first `len` entries, which ascend by their `u64` key.
#[inline]
pub(crate) const fn insert_sorted<T: Copy>(entries: &mut [(u64, T)], len: usize, entry: (u64, T)) {
    let mut index = len;
    while index > 0 && entries[index - 1].0 > entry.0 {
        entries[index] = entries[index - 1];
        index -= 1;
    }
    entries[index] = entry;
}

/// The first value that prevents a list from being a permutation of its own indices.
pub(crate) enum PermutationError {
    OutOfRange(i64),
    Repeated(i64),
}

/// Checks that `map`, whose length is at most [`MAX_LEN`], holds each of its own indices once.
#[inline(always)]
pub(crate) const fn check_permutation(map: &[i64]) -> Result<(), PermutationError> {
    const { assert!(MAX_LEN <= u64::BITS as usize) };
    let (len, mut seen) = (map.len(), 0u64);
    const_for!(0..len, |i| {
        let value = map[i];
        if value as u64 >= len as u64 {
            return Err(PermutationError::OutOfRange(value));
        }
        let bit = 1 << value;
        if seen & bit != 0 {
            return Err(PermutationError::Repeated(value));
        }
        seen |= bit;
    });
    Ok(())
}
