//! Adding, removing and replacing values.

use seqpack_macros::panicking_variant;

use super::argument::{Argument, list};
use super::{Values, check_len};
use crate::error::message::const_try;
use crate::error::sequence::{Excerpt, Fault, SequenceError};
use crate::seq::algorithms::{const_for, copy, gather, splice};

impl Values {
    /// These values, then those of `other`.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[1, 2]).concat([3, 4]), [1, 2, 3, 4]);
    /// ```
    #[panicking_variant("if the result is too long")]
    pub const fn try_concat<const N: usize>(self, other: impl Argument<N>) -> Result<Self, SequenceError> {
        self.insert(self.len, list(&other))
    }

    /// The values of `other`, then these.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[1, 2]).prepend([3, 4]), [3, 4, 1, 2]);
    /// ```
    #[panicking_variant("if the result is too long")]
    pub const fn try_prepend<const N: usize>(self, other: impl Argument<N>) -> Result<Self, SequenceError> {
        self.insert(0, list(&other))
    }

    /// Adds one number or several at the front, in the order given.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[9]).push_front(3).push_front([1, 2]), [1, 2, 3, 9]);
    /// ```
    #[panicking_variant("if the result is too long")]
    pub const fn try_push_front<const N: usize>(self, numbers: impl Argument<N>) -> Result<Self, SequenceError> {
        self.try_prepend(numbers)
    }

    /// Adds one number or several at the back.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[9]).push_back(1).push_back([2, 3]), [9, 1, 2, 3]);
    /// ```
    #[panicking_variant("if the result is too long")]
    pub const fn try_push_back<const N: usize>(self, numbers: impl Argument<N>) -> Result<Self, SequenceError> {
        self.try_concat(numbers)
    }

    /// All but the first value.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[1, 2, 3]).pop_front(), [2, 3]);
    /// ```
    #[panicking_variant("if the sequence is empty")]
    pub const fn try_pop_front(self) -> Result<Self, SequenceError> {
        const_try!(self.check_not_empty("pop the front"));
        self.try_skip(1)
    }

    /// All but the last value.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[1, 2, 3]).pop_back(), [1, 2]);
    /// ```
    #[panicking_variant("if the sequence is empty")]
    pub const fn try_pop_back(self) -> Result<Self, SequenceError> {
        const_try!(self.check_not_empty("pop the back"));
        self.try_take(self.len - 1)
    }

    /// The values before `at`, and the rest.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// let (left, right) = Values::new(&[1, 2, 3]).split_at(1);
    /// assert!(left == [1] && right == [2, 3]);
    /// ```
    #[panicking_variant("if `at` is past the end")]
    pub const fn try_split_at(self, at: usize) -> Result<(Self, Self), SequenceError> {
        if at > self.len {
            return Err(Fault::SplitPosition { at, list: Excerpt::of(self.as_slice()) }.error());
        }
        Ok((Self { len: at, ..self }, Self::new(self.as_slice().split_at(at).1)))
    }

    /// The first `count` values.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[1, 2, 3]).take(2), [1, 2]);
    /// ```
    #[panicking_variant("if there are fewer")]
    pub const fn try_take(self, count: usize) -> Result<Self, SequenceError> {
        Ok(const_try!(self.try_split_at(count)).0)
    }

    /// All but the first `count` values.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[1, 2, 3]).skip(2), [3]);
    /// ```
    #[panicking_variant("if there are fewer")]
    pub const fn try_skip(self, count: usize) -> Result<Self, SequenceError> {
        Ok(const_try!(self.try_split_at(count)).1)
    }

    /// The values at `indices`, which may repeat.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[10, 20, 30]).extract([2, 2, 0]), [30, 30, 10]);
    /// ```
    #[panicking_variant("if an index is out of range")]
    pub const fn try_extract<const N: usize>(self, indices: impl Argument<N>) -> Result<Self, SequenceError> {
        let indices = list(&indices);
        const_try!(self.check_indices(indices));
        let mut picked = const_try!(self.resize(indices.len() as u128));
        gather(&self.items, indices, &mut picked.items);
        Ok(picked)
    }

    /// The values at which `mask` is 1 rather than 0.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[10, 20, 30]).select([1, 0, 1]), [10, 30]);
    /// ```
    #[panicking_variant("if the mask has another length or other values")]
    pub const fn try_select<const N: usize>(mut self, mask: impl Argument<N>) -> Result<Self, SequenceError> {
        let mask = list(&mask);
        const_try!(check_len(self.len, mask));
        let mut kept = 0;
        const_for!(0..self.len, |i| {
            let value @ 0..=1 = mask[i] else {
                return Err(Fault::Mask { value: mask[i], mask: Excerpt::of(mask) }.error());
            };
            self.items[kept] = self.items[i];
            kept += value as usize;
        });
        Ok(Self { len: kept, ..self })
    }

    /// Keeps the first of each run of equal values. Sort first to drop every repeat.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[1, 1, 2, 1]).dedup(), [1, 2, 1]);
    /// ```
    pub const fn dedup(self) -> Self {
        let mut starts_run = self;
        const_for!(0..self.len, |i| starts_run.items[i] = (i == 0 || self.items[i] != self.items[i - 1]) as i64);
        self.select(starts_run)
    }

    /// Replaces the value at `index`.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[1, 2, 3]).modify(1, 9), [1, 9, 3]);
    /// ```
    #[panicking_variant("if the index is out of range")]
    pub const fn try_modify(mut self, index: usize, value: i64) -> Result<Self, SequenceError> {
        const_try!(self.try_at(index));
        self.items[index] = value;
        Ok(self)
    }

    /// Replaces the value at each of `indices`. Where an index repeats, the last value stays.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[1, 2, 3]).scatter([2, 0], [8, 9]), [9, 2, 8]);
    /// ```
    #[panicking_variant("if an index is out of range or the lists' lengths differ")]
    pub const fn try_scatter<const N: usize, const M: usize>(
        mut self,
        indices: impl Argument<N>,
        values: impl Argument<M>,
    ) -> Result<Self, SequenceError> {
        let (indices, values) = (list(&indices), list(&values));
        const_try!(check_len(indices.len(), values));
        const_try!(self.check_indices(indices));
        const_for!(0..indices.len(), |i| self.items[indices[i] as usize] = values[i]);
        Ok(self)
    }

    const fn insert(self, index: usize, values: &[i64]) -> Result<Self, SequenceError> {
        let added = values.len();
        let mut joined = const_try!(self.resize(self.len as u128 + added as u128));
        if index < self.len {
            splice(&mut joined.items, self.len, [index, 0, added], 0);
        }
        copy(values, added, &mut joined.items, index);
        Ok(joined)
    }

    const fn check_indices(&self, indices: &[i64]) -> Result<(), SequenceError> {
        const_for!(0..indices.len(), |i| if indices[i] as u64 >= self.len as u64 {
            return Err(self.make_index_error(indices[i] as i128));
        });
        Ok(())
    }
}
