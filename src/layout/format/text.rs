//! Prints and parses layouts as `extents:strides+offset`.

use core::fmt::{self, Debug, Display, Formatter};
use core::str::FromStr;

use super::format_tuple;
use crate::error::LayoutError;
use crate::layout::scanner::Scanner;
use crate::layout::{BoundsPredicate, Descriptor, MAX_RANK, PaddedDescriptor};

/// Prints as `(4,3):(-1,4)+3`, without the offset if that is zero.
impl Display for Descriptor {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", format_tuple(self.extents()), format_tuple(self.strides()))?;
        if self.offset() > 0 { write!(f, "+{}", self.offset()) } else { Ok(()) }
    }
}

impl Debug for Descriptor {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

/// Prints as `(2,4):(3,1)-1 where (0,1)-1 in 0..3`: each clause is a predicate that in-bounds indices satisfy.
impl Debug for PaddedDescriptor {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}{:+}", format_tuple(self.extents()), format_tuple(self.raw_strides()), self.raw_offset())?;
        self.predicates().iter().try_for_each(|BoundsPredicate { start, steps, limit }| {
            write!(f, " where {}{start:+} in 0..{limit}", format_tuple(&steps[..self.rank()]))
        })
    }
}

/// Reads what `Display` writes. Spaces and a trailing comma are allowed, and extents alone mean row-major.
///
/// ```
/// let rotated: seqpack::Descriptor = "(4, 3) : (-1, 4) + 3".parse()?;
/// assert_eq!(rotated.to_string(), "(4,3):(-1,4)+3");
/// # Ok::<(), seqpack::LayoutError>(())
/// ```
impl FromStr for Descriptor {
    type Err = LayoutError;

    fn from_str(text: &str) -> Result<Self, LayoutError> {
        let scanner = &mut Scanner::new(text);
        let (mut extents, mut strides) = ([0; MAX_RANK], [0; MAX_RANK]);
        let extents = parse_tuple(scanner, &mut extents, |scanner| Ok(scanner.number(1, "an extent")? as usize))?;
        let has_strides = scanner.eat(":");
        let dense;
        let strides = if has_strides {
            parse_tuple(scanner, &mut strides, |scanner| {
                let sign = if !scanner.eat("+") && scanner.eat("-") { -1 } else { 1 };
                scanner.number(sign, "a stride")
            })?
        } else {
            dense = Self::row_major(extents)?;
            dense.strides()
        };
        let has_offset = scanner.eat("+");
        let offset = if has_offset { scanner.number(1, "the offset")? as usize } else { 0 };
        if !scanner.is_done() {
            return Err(scanner.expected(match (has_strides, has_offset) {
                (_, true) => "the end",
                (true, _) => "`+` or the end",
                _ => "`:`, `+` or the end",
            }));
        }
        Self::new(extents, strides, offset)
    }
}

fn parse_tuple<'a, T>(
    scanner: &mut Scanner<'_>,
    items: &'a mut [T; MAX_RANK],
    read: impl Fn(&mut Scanner<'_>) -> Result<T, LayoutError>,
) -> Result<&'a [T], LayoutError> {
    if !scanner.eat("(") {
        return Err(scanner.expected("`(`"));
    }
    let mut len = 0;
    while !scanner.eat(")") {
        let item = read(scanner)?;
        *items.get_mut(len).ok_or(LayoutError::TooManyAxes { rank: len + 1 })? = item;
        len += 1;
        if scanner.eat(")") {
            break;
        }
        if !scanner.eat(",") {
            return Err(scanner.expected("`,` or `)`"));
        }
    }
    Ok(&items[..len])
}
