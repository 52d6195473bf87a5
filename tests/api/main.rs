//! The calls that users make, on host memory.

#![cfg(feature = "std")]

mod batches;
mod conversions;
mod copies;
mod errors;
mod halos;
mod inconsistent_impls;
mod kernels;
#[cfg(feature = "ndarray")]
mod ndarrays;
mod packers;
mod plans;
mod views;

use seqpack::{Descriptor, Error, Layout};

#[global_allocator]
static ALLOCATOR: seqpack_testkit::allocations::Counter = seqpack_testkit::allocations::Counter;

/// What a destination holds before a call.
const UNTOUCHED: i32 = -1;

#[derive(Layout)]
#[layout(shape(4, 3), strides(-1, 4), offset = 3)]
struct Rotated;

/// [`Rotated`], packed from [`counting`].
const ROTATED: [i32; 12] = [3, 7, 11, 2, 6, 10, 1, 5, 9, 0, 4, 8];

/// One column of a grid that is 4 wide, with a run-time height and position.
#[derive(Layout)]
#[layout(shape(y = self.rows, x = 4), select(x = self.x))]
struct Column {
    rows: usize,
    x: usize,
}

fn layout(extents: &[usize], strides: &[isize], offset: usize) -> Descriptor {
    Descriptor::new(extents, strides, offset).unwrap()
}

/// A buffer in which each element is its own address.
fn counting(len: usize) -> Vec<i32> {
    (0..len as i32).collect()
}

/// Checks that `call` fails with `message` and leaves its destination of `len` elements as it was.
#[track_caller]
fn assert_rejected(len: usize, message: &str, call: impl FnOnce(&mut [i32]) -> Result<(), Error>) {
    let before: Vec<_> = counting(len).iter().map(|address| UNTOUCHED - address).collect();
    let mut dst = before.clone();
    assert_eq!(call(&mut dst).unwrap_err().to_string(), message);
    assert_eq!(dst, before);
}
