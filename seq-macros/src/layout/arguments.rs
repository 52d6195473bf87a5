//! Parses what stands between a step's parentheses.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{BinOp, Error, Expr, ExprLit, Ident, Lit, LitInt, Result, Token, UnOp, parenthesized, token};

use super::syntax::{At, Axis, Part, Position, Slice, Stop, Window};
use crate::emit::Site;

/// Runs `parse`, and notes which tokens it consumed.
pub fn located<T>(input: ParseStream, parse: impl FnOnce(ParseStream) -> Result<T>) -> Result<At<T>> {
    let mut cursor = input.cursor();
    let mut site = Site { first: input.span(), last: input.span() };
    let item = parse(input)?;
    while cursor < input.cursor()
        && let Some((tree, next)) = cursor.token_tree()
    {
        (site.last, cursor) = (tree.span(), next);
    }
    Ok(At { site, item })
}

pub fn separated<T>(input: ParseStream, mut parse: impl FnMut(ParseStream) -> Result<T>) -> Result<Vec<T>> {
    let mut items = Vec::new();
    while !input.is_empty() {
        items.push(parse(input)?);
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
    }
    Ok(items)
}

pub fn in_parentheses<T>(input: ParseStream, parse: impl FnOnce(ParseStream) -> Result<T>) -> Result<T> {
    let content;
    parenthesized!(content in input);
    let item = parse(&content)?;
    if content.is_empty() { Ok(item) } else { Err(content.error("expected `)`")) }
}

pub fn list<T>(input: ParseStream, parse: impl FnMut(ParseStream) -> Result<T>) -> Result<Vec<T>> {
    in_parentheses(input, |content| separated(content, parse))
}

pub fn literal(value: u8) -> Expr {
    Expr::Lit(ExprLit { attrs: Vec::new(), lit: Lit::Int(LitInt::new(&value.to_string(), Span::call_site())) })
}

/// A name, or `_` for none.
pub fn name(input: ParseStream) -> Result<Option<Ident>> {
    let name = Ident::parse_any(input)?.unraw();
    Ok((name != "_").then_some(name))
}

fn has_key(input: ParseStream) -> bool {
    input.peek(Ident::peek_any) && input.peek2(Token![=]) && !input.peek2(Token![==])
}

/// The `name =` that may come first.
pub fn key(input: ParseStream) -> Result<Option<Ident>> {
    if !has_key(input) {
        return Ok(None);
    }
    let name = name(input)?;
    input.parse::<Token![=]>()?;
    Ok(name)
}

impl Parse for Axis {
    fn parse(input: ParseStream) -> Result<Self> {
        if input.peek(Ident::peek_any) && !input.peek(Token![self]) {
            Ok(Self::Named(Ident::parse_any(input)?.unraw()))
        } else if input.peek(LitInt) && !input.peek(Token![-]) {
            Ok(Self::Numbered(Box::new(Expr::Lit(input.parse()?))))
        } else if input.peek(token::Brace) {
            Ok(Self::Numbered(Box::new(Expr::Block(input.parse()?))))
        } else {
            Err(input.error("expected an axis: a name, a number from 0, or a constant in braces"))
        }
    }
}

impl ToTokens for Axis {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        match self {
            Self::Named(name) => name.to_tokens(tokens),
            Self::Numbered(number) => number.to_tokens(tokens),
        }
    }
}

pub fn check_distinct<'a>(axes: impl IntoIterator<Item = &'a Axis>) -> Result<()> {
    let mut seen = Vec::new();
    for axis in axes {
        let text = axis.to_token_stream().to_string();
        let label = if matches!(axis, Axis::Named(_)) { format!("`{text}`") } else { text };
        if seen.contains(&label) {
            return Err(Error::new_spanned(axis, format!("axis {label} appears twice")));
        }
        seen.push(label);
    }
    Ok(())
}

pub fn axes(input: ParseStream) -> Result<Vec<Axis>> {
    let axes = separated(input, Axis::parse)?;
    check_distinct(&axes)?;
    Ok(axes)
}

/// `(a, b)` or `(name = (a, b))`.
pub fn named_axes(input: ParseStream) -> Result<(Option<Ident>, Vec<Axis>)> {
    in_parentheses(input, |content| {
        if !has_key(content) {
            return Ok((None, axes(content)?));
        }
        let named = (key(content)?, in_parentheses(content, axes)?);
        content.parse::<Option<Token![,]>>()?;
        Ok(named)
    })
}

/// An axis of a `shape`, where a bare identifier is a constant.
pub fn dimension(input: ParseStream) -> Result<Part> {
    Ok(Part { name: key(input)?, extent: Some(input.parse()?) })
}

/// The new axes of a split or reshape, where a bare identifier names the one whose extent is inferred.
pub fn parts(input: ParseStream) -> Result<Vec<Part>> {
    let mut has_inferred = false;
    list(input, |input| {
        let mut name = key(input)?;
        let ahead = input.fork();
        let bare =
            Ident::parse_any(&ahead).ok().filter(|_| name.is_none() && (ahead.is_empty() || ahead.peek(Token![,])));
        if !input.peek(Token![_]) && bare.is_none() {
            let extent = input.parse()?;
            if negated(&extent).is_some_and(|one| one.to_token_stream().to_string() == "1") {
                return Err(Error::new_spanned(extent, "write `_` for the extent that is inferred"));
            }
            return Ok(Part { name, extent: Some(extent) });
        }
        // Taken for a name, a constant that does not fit would go unnoticed.
        if let Some(bare) = bare.filter(|bare| bare.to_string().starts_with(char::is_uppercase)) {
            let message =
                format!("write `{{ {bare} }}` for a constant, or `{bare} = _` for an axis whose extent is inferred");
            return Err(input.error(message));
        }
        if std::mem::replace(&mut has_inferred, true) {
            return Err(input.error("only one extent can be inferred: give this one, as in `name = 4`"));
        }
        name = name.or(self::name(input)?);
        Ok(Part { name, extent: None })
    })
}

impl Parse for Position {
    fn parse(input: ParseStream) -> Result<Self> {
        let expression = input.parse()?;
        Ok(negated(&expression).map_or(Self::Start(expression), Self::End))
    }
}

/// The opposite of an expression that starts with a minus, written without it: `-G - 1` gives `G + 1`.
fn negated(expression: &Expr) -> Option<Expr> {
    match expression {
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => Some((*unary.expr).clone()),
        Expr::Lit(ExprLit { lit: Lit::Int(int), .. }) => {
            let lit = Lit::Int(LitInt::new(int.to_string().strip_prefix('-')?, int.span()));
            Some(Expr::Lit(ExprLit { attrs: Vec::new(), lit }))
        }
        Expr::Cast(cast) => Some(Expr::Cast(syn::ExprCast { expr: Box::new(negated(&cast.expr)?), ..cast.clone() })),
        Expr::Group(group) => negated(&group.expr),
        Expr::Paren(paren) => {
            Some(Expr::Paren(syn::ExprParen { expr: Box::new(negated(&paren.expr)?), ..paren.clone() }))
        }
        Expr::Binary(binary) => {
            let op = match &binary.op {
                BinOp::Add(plus) => BinOp::Sub(Token![-](plus.span)),
                BinOp::Sub(minus) => BinOp::Add(Token![+](minus.span)),
                op @ (BinOp::Mul(_) | BinOp::Div(_) | BinOp::Rem(_) | BinOp::Shl(_)) => *op,
                _ => return None,
            };
            Some(Expr::Binary(syn::ExprBinary { left: Box::new(negated(&binary.left)?), op, ..binary.clone() }))
        }
        _ => None,
    }
}

fn ends_range(input: ParseStream) -> bool {
    input.is_empty() || input.peek(Token![,]) || input.peek(Token![;])
}

/// `a..b`, `a..=b` or `a..+length`. That last is not Rust, so the start is cut off before it is parsed.
fn range(input: ParseStream) -> Result<(Position, Stop)> {
    let span = input.span();
    let mut start = Vec::new();
    while !ends_range(input) {
        // Peeking would see a range's own dots inside the invisible group of a `macro_rules!` fragment.
        if input.cursor().group(Delimiter::None).is_none() && input.peek(Token![..]) {
            break;
        }
        start.push(input.parse::<TokenTree>()?);
    }
    if ends_range(input) {
        return match start.as_slice() {
            [TokenTree::Group(group)] => range.parse2(group.stream()),
            _ => Err(Error::new(
                span,
                "expected a range such as `2..-2` or `..;2`; to fix an axis at one index, use `select`",
            )),
        };
    }
    let start = if start.is_empty() { Position::Start(literal(0)) } else { syn::parse2(start.into_iter().collect())? };
    if input.parse::<Option<Token![..=]>>()?.is_some() {
        return Ok((start, Stop::After(input.parse()?)));
    }
    input.parse::<Token![..]>()?;
    if input.parse::<Option<Token![+]>>()?.is_some() {
        return Ok((start, Stop::Length(input.parse()?)));
    }
    Ok((start, Stop::Before(if ends_range(input) { Position::End(literal(0)) } else { input.parse()? })))
}

impl Parse for Slice {
    fn parse(input: ParseStream) -> Result<Self> {
        let (start, stop) = range(input)?;
        let step = if input.parse::<Option<Token![;]>>()?.is_some() { input.parse()? } else { literal(1) };
        Ok(Self { start, stop, step })
    }
}

/// `3`, or `(name = 3, step = 2, dilation = 1)` with the last two optional.
impl Parse for Window {
    fn parse(input: ParseStream) -> Result<Self> {
        if !starts_with_list(input) {
            return Ok(Self { name: None, size: input.parse()?, step: literal(1), dilation: literal(1) });
        }
        let span = input.span();
        let mut items = list(input, |input| Ok((key(input)?, input.parse::<Expr>()?)))?.into_iter();
        let (mut step, mut dilation) = (None, None);
        let size =
            items.next().filter(|(name, _)| name.as_ref().is_none_or(|name| name != "step" && name != "dilation"));
        let (name, size) = size.ok_or_else(|| Error::new(span, "a window's size comes first: `(k = 3, step = 2)`"))?;
        for (key, value) in items {
            match key {
                Some(key) if key == "step" && step.is_none() => step = Some(value),
                Some(key) if key == "dilation" && dilation.is_none() => dilation = Some(value),
                _ => {
                    let span = key.map_or(Site::of(&value).first, |key| key.span());
                    return Err(Error::new(span, "expected `step = ..` or `dilation = ..`, once each"));
                }
            }
        }
        Ok(Self {
            name,
            size,
            step: step.unwrap_or_else(|| literal(1)),
            dilation: dilation.unwrap_or_else(|| literal(1)),
        })
    }
}

/// Whether the next argument is all in one pair of parentheses, unlike `(N + 1) / 2`.
fn starts_with_list(input: ParseStream) -> bool {
    let ahead = input.fork();
    input.peek(token::Paren) && ahead.parse::<TokenTree>().is_ok() && (ahead.is_empty() || ahead.peek(Token![,]))
}

/// `(before, after)`, or one amount for both.
pub fn padding(input: ParseStream) -> Result<[Expr; 2]> {
    let span = input.span();
    let amounts = if starts_with_list(input) { list(input, Expr::parse)? } else { vec![input.parse()?] };
    match amounts.as_slice() {
        [both] => Ok([both.clone(), both.clone()]),
        [before, after] => Ok([before.clone(), after.clone()]),
        _ => Err(Error::new(span, "expected `(before, after)`, or one amount for both")),
    }
}
