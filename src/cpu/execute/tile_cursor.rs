//! Iterates over the tiles of a copy, and the micro-tiles of a tile, in the destination's order.

use crate::cpu::kernels::offsets::OffsetPair;
use crate::cpu::schedule::tiling::{MAX_AXES, TiledAxis};

/// The first chunk of a tile, or of a micro-tile relative to its tile.
#[derive(Clone)]
pub(super) struct TileCursor {
    pub index: [usize; MAX_AXES],
    pub offsets: OffsetPair,
    /// One bit for each axis along which it moves, so that advancing skips the others.
    moving_axes: u64,
}

impl TileCursor {
    pub fn at_tile(axes: &[TiledAxis], mut tile_index: usize) -> Self {
        let mut cursor = Self::new(axes, |axis| axis.tile < axis.extent);
        for (i, axis) in axes.iter().enumerate() {
            if tile_index > 0 {
                let count = axis.extent.div_ceil(axis.tile);
                cursor.set_index(i, axis, tile_index % count * axis.tile);
                tile_index /= count;
            }
        }
        cursor
    }

    pub fn at_first_micro_tile(axes: &[TiledAxis]) -> Self {
        Self::new(axes, |axis| axis.micro_tile < axis.tile)
    }

    fn new(axes: &[TiledAxis], moves: impl Fn(&TiledAxis) -> bool) -> Self {
        let moving_axes = axes.iter().rev().fold(0, |bits, axis| bits << 1 | u64::from(moves(axis)));
        Self { index: [0; _], offsets: OffsetPair::default(), moving_axes }
    }

    /// Moves to the next tile, or from the last to the first.
    #[inline]
    pub fn advance_tile(&mut self, axes: &[TiledAxis]) {
        self.advance(axes, |_, axis| (axis.tile, axis.extent));
    }

    /// Moves to the next micro-tile of `tile`, and returns the axis that advanced. After the last, it moves to the
    /// first and returns `None`.
    #[inline]
    pub fn advance_micro_tile(&mut self, axes: &[TiledAxis], tile: &Self) -> Option<usize> {
        self.advance(axes, |i, axis| (axis.micro_tile, axis.tile.min(axis.extent - tile.index[i])))
    }

    #[inline(always)]
    fn advance(
        &mut self,
        axes: &[TiledAxis],
        get_step_and_end: impl Fn(usize, &TiledAxis) -> (usize, usize),
    ) -> Option<usize> {
        let mut remaining = self.moving_axes;
        while remaining != 0 {
            let i = remaining.trailing_zeros() as usize;
            remaining &= remaining - 1;
            let (step, end) = get_step_and_end(i, &axes[i]);
            if self.index[i] + step < end {
                self.set_index(i, &axes[i], self.index[i] + step);
                return Some(i);
            }
            self.set_index(i, &axes[i], 0);
        }
        None
    }

    #[inline(always)]
    fn set_index(&mut self, i: usize, axis: &TiledAxis, index: usize) {
        let distance = index as isize - core::mem::replace(&mut self.index[i], index) as isize;
        self.offsets = self.offsets.add_scaled(OffsetPair { src: axis.src, dst: axis.dst }, distance);
    }
}

pub(super) fn count_tiles(axes: &[TiledAxis]) -> usize {
    axes.iter().map(|axis| axis.extent.div_ceil(axis.tile)).product()
}
