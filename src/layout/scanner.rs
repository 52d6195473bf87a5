//! Reads the text of patterns and layouts, in `const fn`. Whitespace between tokens is skipped.

use crate::error::message::decode_first_character;
use crate::error::{Label, LayoutError};
use crate::seq::algorithms::const_for;

#[derive(Clone, Copy)]
pub(super) struct Scanner<'a> {
    text: &'a str,
    bytes: &'a [u8],
    len: usize,
    /// Always at the start of a token, or at the end.
    at: usize,
}

impl<'a> Scanner<'a> {
    pub const fn new(text: &'a str) -> Self {
        let mut scanner = Self { text, bytes: text.as_bytes(), len: text.len(), at: 0 };
        scanner.advance(0);
        scanner
    }

    const fn advance(&mut self, count: usize) {
        self.at += count;
        while self.at < self.len && matches!(self.bytes[self.at], b' ' | b'\t'..=b'\r') {
            self.at += 1;
        }
    }

    pub const fn is_done(&self) -> bool {
        self.at == self.len
    }

    /// Consumes `token` if it is next.
    pub const fn eat(&mut self, token: &str) -> bool {
        let mut rest = token.as_bytes();
        let mut end = self.at;
        while let [byte, others @ ..] = rest {
            if end == self.len || self.bytes[end] != *byte {
                return false;
            }
            (rest, end) = (others, end + 1);
        }
        self.advance(end - self.at);
        true
    }

    /// Consumes the alphanumeric characters, underscores and dots that are next, if any: einops reads `a...` as one
    /// word. Also returns whether the word has no dot, and does not start with a non-ASCII digit or modifier.
    #[inline(always)]
    pub const fn read_word(&mut self) -> (&'a str, bool) {
        let (mut end, mut may_be_name) = (self.at, true);
        while end < self.len {
            match self.bytes[end] {
                b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' => {}
                byte if byte < 0x80 && byte != b'.' => break,
                _ => match classify_character(self.text, end) {
                    CharacterClass::Start => {}
                    CharacterClass::Continue => may_be_name &= end > self.at,
                    CharacterClass::Dot => may_be_name = false,
                    CharacterClass::Invalid => break,
                },
            }
            end += 1;
        }
        if end == self.at {
            return ("", false);
        }
        let word = self.text.split_at(end).0.split_at(self.at).1;
        self.advance(end - self.at);
        (word, may_be_name)
    }

    /// Consumes a number that has no sign, and multiplies it by `sign`. Its digits may be grouped with underscores.
    pub const fn number(&mut self, sign: i128, what: &'static str) -> Result<isize, LayoutError> {
        if self.is_done() || !self.bytes[self.at].is_ascii_digit() {
            return Err(self.expected(what));
        }
        let mut value = 0i128;
        while self.at < self.len && matches!(self.bytes[self.at], b'0'..=b'9' | b'_') {
            if self.bytes[self.at] != b'_' {
                value = value * 10 + sign * (self.bytes[self.at] - b'0') as i128;
            }
            if value as isize as i128 != value {
                return Err(LayoutError::Overflow { what });
            }
            self.at += 1;
        }
        self.advance(0);
        Ok(value as isize)
    }

    /// The error for an unexpected next token.
    pub const fn expected(&self, expected: &'static str) -> LayoutError {
        LayoutError::Syntax { expected, found: Label::first_character(self.text.split_at(self.at).1), at: self.at }
    }
}

/// Where a character may appear in an axis name.
enum CharacterClass {
    Start,
    /// Anywhere but first.
    Continue,
    /// `.` or `…`.
    Dot,
    Invalid,
}

/// Looks up the character at byte `at` in the table that `tests/layout/name_characters.py` generates and documents.
#[cold]
const fn classify_character(text: &str, at: usize) -> CharacterClass {
    // The lead byte of a character decides its class.
    let Some((_, rest)) = text.split_at_checked(at) else { return CharacterClass::Continue };
    let character = decode_first_character(rest);
    let mut entries = include_bytes!("name_characters.bin").as_chunks().0;
    while let (lower @ [_, ..], upper) = entries.split_at(entries.len() / 2) {
        entries = if u32::from_le_bytes(upper[0]) >> 2 <= character as u32 { upper } else { lower };
    }
    match u32::from_le_bytes(entries[0]) & 3 {
        2 => CharacterClass::Start,
        1 => CharacterClass::Continue,
        _ if matches!(character, '.' | '…') => CharacterClass::Dot,
        _ => CharacterClass::Invalid,
    }
}

/// The index of `name` among the first `len` of `names`. An empty name matches nothing.
pub(super) const fn find_name(name: &str, names: &[&str], len: usize) -> Option<usize> {
    let name = name.as_bytes();
    let &[initial, ..] = name else { return None };
    const_for!(0..len, |position| {
        if let other @ &[first, ..] = names[position].as_bytes()
            && first == initial
        {
            let (mut left, mut right) = (name, other);
            while let ([a, left_rest @ ..], [b, right_rest @ ..]) = (left, right)
                && *a == *b
            {
                (left, right) = (left_rest, right_rest);
            }
            if let ([], []) = (left, right) {
                return Some(position);
            }
        }
    });
    None
}
