//! Parses the Python literal in a `.npy` header.
//!
//! Strings and numbers stay undecoded. The grammar therefore covers Latin-1 and UTF-8 headers, Python 2's `u'name'` and
//! `3L`, and field titles of any literal type.

use winnow::ascii::multispace0;
use winnow::combinator::{alt, cut_err, delimited, fail, opt, preceded, repeat, separated, terminated};
use winnow::error::StrContext;
use winnow::prelude::*;
use winnow::token::{any, none_of, one_of, take_till};

/// Python's own limit on nested brackets. It bounds the parser's recursion.
const MAX_DEPTH: usize = 200;

pub struct Literal<'a> {
    /// The source text, without surrounding whitespace.
    pub text: &'a [u8],
    pub value: Value<'a>,
}

pub enum Value<'a> {
    /// The bytes between the quotes, with escape sequences intact.
    String(&'a [u8]),
    /// A number, `True`, `False` or `None`.
    Scalar,
    Tuple(Vec<Literal<'a>>),
    List(Vec<Literal<'a>>),
    /// Keys and values, alternating.
    Dict(Vec<Literal<'a>>),
}

impl<'a> Literal<'a> {
    pub fn parse(text: &'a [u8]) -> Result<Self, String> {
        (|input: &mut &'a [u8]| parse_literal(input, 0)).parse(text).map_err(|error| {
            match error.inner().context().next() {
                Some(_) => format!("its header nests more than {MAX_DEPTH} brackets"),
                None => format!("its header has a syntax error at byte {}", error.offset()),
            }
        })
    }

    /// The value of a non-negative integer, with or without Python 2's `L` suffix.
    pub fn to_u64(&self) -> Option<u64> {
        str::from_utf8(self.text.strip_suffix(b"L").unwrap_or(self.text)).ok()?.parse().ok()
    }
}

impl std::fmt::Display for Literal<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:.200}", String::from_utf8_lossy(self.text))
    }
}

fn parse_literal<'a>(input: &mut &'a [u8], depth: usize) -> ModalResult<Literal<'a>> {
    let value = alt((
        preceded(opt(one_of(b"ub")), parse_string).map(Value::String),
        take_till(1.., b"()[]{},:'\" \t\r\n").map(|_| Value::Scalar),
        |input: &mut &'a [u8]| parse_collection(input, depth),
    ));
    let literal = value.with_taken().map(|(value, text)| Literal { text, value });
    delimited(multispace0, literal, multispace0).parse_next(input)
}

fn parse_string<'a>(input: &mut &'a [u8]) -> ModalResult<&'a [u8]> {
    let quote = one_of(b"'\"").parse_next(input)?;
    let character = alt((preceded(b'\\', any), none_of(quote)));
    terminated(repeat::<_, _, (), _, _>(0.., character).take(), quote).parse_next(input)
}

fn parse_collection<'a>(input: &mut &'a [u8], depth: usize) -> ModalResult<Value<'a>> {
    let (separators, closing, variant): (&[u8], u8, fn(_) -> _) = match one_of(b"([{").parse_next(input)? {
        b'(' => (b",", b')', Value::Tuple),
        b'[' => (b",", b']', Value::List),
        _ => (b",:", b'}', Value::Dict),
    };
    if depth == MAX_DEPTH {
        return cut_err(fail.context(StrContext::Label("depth"))).parse_next(input);
    }
    let item = |input: &mut &'a [u8]| parse_literal(input, depth + 1);
    let items = terminated(separated(0.., item, one_of(separators)), (opt(b','), multispace0, closing));
    cut_err(items).map(variant).parse_next(input)
}
