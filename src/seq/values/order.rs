//! Permutations and sorting.

use seqpack_macros::panicking_variant;

use super::argument::{Argument, list};
use super::{Values, check_len};
use crate::error::message::const_try;
use crate::error::sequence::{Excerpt, Fault, SequenceError};
use crate::seq::MAX_LEN;
use crate::seq::algorithms::{self, PermutationError, const_for, gather, insert_sorted, reverse};

/// Checks that `map` holds each of `0..len` once.
#[inline]
const fn check_permutation(map: &[i64], len: usize) -> Result<(), SequenceError> {
    const_try!(check_len(len, map));
    match algorithms::check_permutation(map) {
        Ok(()) => Ok(()),
        Err(PermutationError::OutOfRange(value)) => Err(Fault::OutOfRange { value, map: Excerpt::of(map) }.error()),
        Err(PermutationError::Repeated(value)) => Err(Fault::Repeated { value, map: Excerpt::of(map) }.error()),
    }
}

impl Values {
    /// The values, last first.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[1, 2, 3]).reverse(), [3, 2, 1]);
    /// ```
    pub const fn reverse(mut self) -> Self {
        reverse(&mut self.items, self.len);
        self
    }

    /// Reorders so that `new[i] = old[map[i]]`, as NumPy's `transpose` does with axes.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[10, 20, 30]).reorder_new_to_old([2, 0, 1]), [30, 10, 20]);
    /// ```
    #[panicking_variant("if `map` is not a permutation of the indices")]
    pub const fn try_reorder_new_to_old<const N: usize>(self, map: impl Argument<N>) -> Result<Self, SequenceError> {
        let map = list(&map);
        const_try!(check_permutation(map, self.len));
        let mut new = self;
        gather(&self.items, map, &mut new.items);
        Ok(new)
    }

    /// Reorders so that `new[map[i]] = old[i]`, which undoes [`reorder_new_to_old`](Self::reorder_new_to_old).
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[10, 20, 30]).reorder_old_to_new([2, 0, 1]), [20, 30, 10]);
    /// ```
    #[panicking_variant("if `map` is not a permutation of the indices")]
    pub const fn try_reorder_old_to_new<const N: usize>(self, map: impl Argument<N>) -> Result<Self, SequenceError> {
        const_try!(check_permutation(list(&map), self.len));
        self.try_scatter(map, self)
    }

    /// Whether each of `0..len` appears once.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert!(Values::new(&[2, 0, 1]).is_permutation() && !Values::new(&[1, 1, 0]).is_permutation());
    /// ```
    pub const fn is_permutation(&self) -> bool {
        algorithms::check_permutation(self.as_slice()).is_ok()
    }

    /// The permutation that undoes this one.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[2, 0, 1]).inverse(), [1, 2, 0]);
    /// ```
    #[panicking_variant("if this is not a permutation")]
    pub const fn try_inverse(self) -> Result<Self, SequenceError> {
        self.indices().try_reorder_old_to_new(self)
    }

    /// `0..len`.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[10, 20, 30]).indices(), [0, 1, 2]);
    /// ```
    pub const fn indices(self) -> Self {
        Self::range(0, self.len as i64, 1)
    }

    /// The values, smallest first.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[5, 2, 8]).sort(), [2, 5, 8]);
    /// ```
    pub const fn sort(self) -> Self {
        self.extract(self.argsort())
    }

    /// The values, largest first.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[5, 2, 8]).sort_descending(), [8, 5, 2]);
    /// ```
    pub const fn sort_descending(self) -> Self {
        self.sort().reverse()
    }

    /// The new-to-old map that sorts the values. Equal values keep their order.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[5, 2, 5]).argsort(), [1, 0, 2]);
    /// ```
    pub const fn argsort(self) -> Self {
        self.sort_indices(false)
    }

    /// The new-to-old map that sorts the values, largest first. Equal values keep their order.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[5, 2, 5]).argsort_descending(), [0, 2, 1]);
    /// ```
    pub const fn argsort_descending(self) -> Self {
        self.sort_indices(true)
    }

    const fn sort_indices(mut self, is_descending: bool) -> Self {
        // Flipping the sign bit makes unsigned order ascending order. Flipping the other bits makes it descending.
        let (mask, mut entries) = (if is_descending { i64::MAX } else { i64::MIN }, [(0, 0); MAX_LEN]);
        const_for!(0..self.len, |i| insert_sorted(&mut entries, i, ((self.items[i] ^ mask) as u64, i as i64)));
        const_for!(0..self.len, |i| self.items[i] = entries[i].1);
        self
    }
}
