//! The einops notation of `rearrange`: a split of each axis, then a permutation.

use super::LayoutBuilder;
use crate::error::message::const_try;
use crate::error::{Label, LayoutError};
use crate::layout::MAX_RANK;
use crate::layout::scanner::{Scanner, find_name};
use crate::seq::algorithms::const_for;

/// A `rearrange` pattern, parsed for a layout of one rank.
///
/// A *part* is an axis of the result. Parts are numbered as the left side lists them, then come the right side's
/// new unit axes.
#[derive(Clone, Copy, Debug)]
pub struct Pattern<'a> {
    rank: usize,
    /// How many parts each axis is split into. With none it is squeezed.
    pub(super) splits: [u8; MAX_RANK],
    left_parts: usize,
    /// Empty for a unit axis and for an axis that `...` stands for.
    pub(super) names: [&'a str; MAX_RANK],
    /// The index of each part's extent among the given sizes, unless it is inferred.
    sizes: [Option<u8>; MAX_RANK],
    /// The first part that `...` stands for, and how many there are.
    ellipsis: Option<(usize, usize)>,
    parts: usize,
    pub(super) order: [i64; MAX_RANK],
    grouped: u32,
}

enum Token<'a> {
    Name(&'a str),
    One,
    Ellipsis,
    Open,
    Close,
    End,
}

/// One side of a pattern, as tokens whose parentheses are balanced and not nested.
#[derive(Clone, Copy)]
struct Side<'a> {
    scanner: Scanner<'a>,
    is_left: bool,
    in_group: bool,
}

impl<'a> Side<'a> {
    const fn next(&mut self) -> Result<Token<'a>, LayoutError> {
        let (word, may_be_name) = self.scanner.read_word();
        match word.as_bytes() {
            [] => {}
            [b'_', ..] | [.., b'_'] => return Err(make_error(word, "is not a valid name: it starts or ends with `_`")),
            [b'1'] => return Ok(Token::One),
            [b'0'..=b'9', ..] => return Err(make_error(word, "is not a name: name the axis and give its size")),
            _ if may_be_name => return Ok(Token::Name(word)),
            // The second is U+2026, the one-character ellipsis.
            b"..." | b"\xE2\x80\xA6" => return Ok(Token::Ellipsis),
            _ => return Err(make_error(word, "is neither a name nor `...`: separate axes with spaces")),
        }
        if self.scanner.eat(if self.in_group { ")" } else { "(" }) {
            self.in_group = !self.in_group;
            Ok(if self.in_group { Token::Open } else { Token::Close })
        } else if !self.in_group && if self.is_left { self.scanner.eat("->") } else { self.scanner.is_done() } {
            Ok(Token::End)
        } else {
            Err(self.scanner.expected(match (self.in_group, self.is_left) {
                (true, _) => "an axis name or `)`",
                (false, true) => "an axis name, `(` or `->`",
                (false, false) => "an axis name, `(` or the end",
            }))
        }
    }
}

#[cold]
const fn make_error(name: &str, problem: &'static str) -> LayoutError {
    LayoutError::Pattern { name: Label::quoted(name), problem }
}

impl<'a> Pattern<'a> {
    /// Parses `text` for a layout of `rank`. `sized` lists the names whose extents the caller gives.
    pub(crate) const fn new(text: &'a str, sized: &[&str], rank: usize) -> Result<Self, LayoutError> {
        let mut pattern = Self {
            rank,
            splits: [0; MAX_RANK],
            left_parts: 0,
            names: [""; MAX_RANK],
            sizes: [None; MAX_RANK],
            ellipsis: None,
            parts: 0,
            order: [0; MAX_RANK],
            grouped: 0,
        };
        let mut side = Side { scanner: Scanner::new(text), is_left: true, in_group: false };
        const_try!(pattern.read_left(&mut side));
        side.is_left = false;
        const_try!(pattern.read_right(&mut side));
        const_try!(pattern.assign_sizes(sized));
        Ok(pattern)
    }

    /// The number of axes that the left side lists, not counting `...`.
    const fn count_axes(mut side: Side<'a>) -> Result<usize, LayoutError> {
        let mut count = 0;
        loop {
            match const_try!(side.next()) {
                Token::End => return Ok(count),
                Token::Ellipsis => {}
                _ => count += !side.in_group as usize,
            }
        }
    }

    const fn read_left(&mut self, side: &mut Side<'a>) -> Result<(), LayoutError> {
        let mut axes = 0;
        loop {
            match const_try!(side.next()) {
                Token::Name(name) if self.find_part(name).is_some() => {
                    return Err(make_error(name, "is on the left twice"));
                }
                Token::Name(name) => const_try!(self.add_to_axis(axes, name)),
                Token::Ellipsis if self.ellipsis.is_some() => return Err(make_error("...", "is on the left twice")),
                Token::Ellipsis if side.in_group => return Err(make_error("...", "cannot be in a group on the left")),
                Token::Ellipsis => {
                    let count = self.rank.saturating_sub(axes + const_try!(Self::count_axes(*side)));
                    self.ellipsis = Some((self.parts, count));
                    const_for!(axes..axes + count, |axis| const_try!(self.add_to_axis(axis, "")));
                    axes += count;
                    continue;
                }
                Token::One | Token::Open | Token::Close => {}
                Token::End => break,
            }
            axes += !side.in_group as usize;
        }
        self.left_parts = self.parts;
        if axes == self.rank {
            Ok(())
        } else {
            Err(LayoutError::WrongCount { what: "axes on the pattern's left", len: axes, rank: self.rank })
        }
    }

    const fn add_to_axis(&mut self, axis: usize, name: &'a str) -> Result<(), LayoutError> {
        // Axes beyond the rank are only counted, for the error.
        if axis < self.rank {
            const_try!(self.add_part(name));
            self.splits[axis] += 1;
        }
        Ok(())
    }

    const fn add_part(&mut self, name: &'a str) -> Result<usize, LayoutError> {
        if self.parts == MAX_RANK {
            return Err(LayoutError::TooManyAxes { rank: MAX_RANK + 1 });
        }
        self.names[self.parts] = name;
        self.parts += 1;
        Ok(self.parts - 1)
    }

    const fn read_right(&mut self, side: &mut Side<'a>) -> Result<(), LayoutError> {
        let (mut placed, mut group_start, mut seen) = (0, 0, 0u32);
        // `seen` cannot track a `...` that stands for no axes.
        let mut unmatched_ellipsis = self.ellipsis;
        loop {
            let (first, count) = match const_try!(side.next()) {
                Token::Name(name) => match self.find_part(name) {
                    Some(part) => (part, 1),
                    None => return Err(make_error(name, "is on the right but not on the left")),
                },
                Token::Ellipsis => match unmatched_ellipsis.take() {
                    Some(parts) => parts,
                    None if self.ellipsis.is_some() => return Err(make_error("...", "is on the right twice")),
                    None => return Err(make_error("...", "is on the right but not on the left")),
                },
                Token::One if !side.in_group => (const_try!(self.add_part("")), 1),
                Token::Close if placed == group_start => (const_try!(self.add_part("")), 1),
                Token::Open => {
                    group_start = placed;
                    continue;
                }
                Token::One | Token::Close => continue,
                Token::End => break,
            };
            const_for!(first..first + count, |part| {
                if seen >> part & 1 == 1 {
                    return Err(make_error(self.get_part_name(part), "is on the right twice"));
                }
                seen |= 1 << part;
                self.order[placed] = part as i64;
                self.grouped |= ((side.in_group && placed > group_start) as u32) << placed;
                placed += 1;
            });
        }
        if placed < self.parts || unmatched_ellipsis.is_some() {
            let name = if placed < self.parts { self.get_part_name(seen.trailing_ones() as usize) } else { "..." };
            return Err(make_error(name, "is on the left but not on the right"));
        }
        Ok(())
    }

    const fn assign_sizes(&mut self, sized: &[&str]) -> Result<(), LayoutError> {
        const_for!(0..sized.len(), |size| {
            match self.find_part(sized[size]) {
                Some(part) if self.sizes[part].is_none() => self.sizes[part] = Some(size as u8),
                Some(_) => return Err(make_error(sized[size], "is given a size twice")),
                None => return Err(make_error(sized[size], "does not appear, yet it is given a size")),
            }
        });
        Ok(())
    }

    const fn find_part(&self, name: &str) -> Option<usize> {
        find_name(name, &self.names, self.parts)
    }

    const fn get_part_name(&self, part: usize) -> &str {
        if self.names[part].is_empty() { "..." } else { self.names[part] }
    }
}

impl LayoutBuilder {
    /// Applies a pattern. `sizes` are the extents of the names that it was parsed with.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn rearrange(&mut self, pattern: &Pattern<'_>, sizes: &[i64]) -> Result<(), LayoutError> {
        const_try!(self.check_axis_count(pattern.rank, "axes on the pattern's left"));
        // In reverse, so that a split does not renumber the remaining axes.
        let (mut axis, mut first_part) = (pattern.rank, pattern.left_parts);
        while axis > 0 {
            axis -= 1;
            let count = pattern.splits[axis] as usize;
            first_part -= count;
            if count == 0 {
                const_try!(self.squeeze(self.axis(axis)));
            } else if count > 1 || pattern.sizes[first_part].is_some() {
                let (mut extents, mut inferred) = ([0; MAX_RANK], None);
                const_for!(0..count, |part| {
                    match pattern.sizes[first_part + part] {
                        Some(size) => extents[part] = sizes[size as usize],
                        None if inferred.is_none() => inferred = Some(part),
                        None => {
                            let problem = "needs a size: only one in each group can be inferred";
                            return Err(make_error(pattern.get_part_name(first_part + part), problem));
                        }
                    }
                });
                const_try!(self.split(self.axis(axis), extents.split_at(count).0, inferred));
            }
        }
        const_try!(self.splice(self.rank, 0, pattern.parts - pattern.left_parts));
        const_try!(self.permute(pattern.order.split_at(pattern.parts).0));
        self.grouped = pattern.grouped;
        Ok(())
    }
}
