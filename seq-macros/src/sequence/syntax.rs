//! Reading a chain, which is a Rust expression in which types may stand as values.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::quote_spanned;
use syn::parse::discouraged::Speculative;
use syn::parse::{ParseStream, Parser};
use syn::{Expr, ExprLit, Ident, Lit, Token};

use crate::emit::Site;

/// Reads a chain up to where `is_end` holds. Even when it fails, it leaves the input there.
pub fn chain(input: ParseStream, is_end: fn(ParseStream) -> bool) -> syn::Result<Expr> {
    let ahead = input.fork();
    if let Ok(chain) = Expr::parse_without_eager_brace(&ahead)
        && is_end(&ahead)
    {
        input.advance_to(&ahead);
        return Ok(chain);
    }
    let mut tokens = TokenStream::new();
    while !input.is_empty() && !is_end(input) {
        tokens.extend([input.parse::<TokenTree>()?]);
    }
    if tokens.is_empty() {
        return Err(input.error("expected a sequence"));
    }
    // With an end marker, an unfinished chain is reported on its last token rather than on the whole macro.
    let (end, tokens) = (Site::of(&tokens).last, with_turbofish(tokens));
    let terminated = |input: ParseStream| Ok((input.parse()?, input.parse::<Token![;]>()?));
    terminated.parse2(quote_spanned!(end=> #tokens;)).map(|(chain, _)| chain)
}

/// Turns `Reverse<S>` into `Reverse::<S>`, as an expression needs.
fn with_turbofish(tokens: TokenStream) -> TokenStream {
    let mut output = TokenStream::new();
    let mut after_type = false;
    for mut tree in tokens {
        match &tree {
            TokenTree::Punct(punct) if punct.as_char() == '<' && after_type => {
                output.extend(quote_spanned!(punct.span()=> ::));
            }
            TokenTree::Group(group) => {
                let mut changed = Group::new(group.delimiter(), with_turbofish(group.stream()));
                changed.set_span(group.span());
                tree = changed.into();
            }
            _ => {}
        }
        after_type = matches!(&tree, TokenTree::Ident(name) if Spelling::of(name) == Spelling::Camel);
        output.extend([tree]);
    }
    output
}

/// What Rust's naming conventions say about a name.
#[derive(Clone, Copy, PartialEq)]
pub enum Spelling {
    /// A type.
    Camel,
    /// A constant, or a type with a short name.
    Capitals,
    /// A function or a module.
    Lower,
}

impl Spelling {
    pub fn of(name: &Ident) -> Self {
        let name = name.to_string();
        if !name.contains(char::is_lowercase) {
            Self::Capitals
        } else if name.trim_start_matches('_').starts_with(char::is_uppercase) {
            Self::Camel
        } else {
            Self::Lower
        }
    }
}

/// The expression inside any parentheses, visible or not.
pub fn bare(mut expression: &Expr) -> &Expr {
    loop {
        expression = match expression {
            Expr::Paren(inner) => &inner.expr,
            Expr::Group(inner) => &inner.expr,
            _ => return expression,
        };
    }
}

/// The value of a literal that is not negative.
pub fn literal(expression: &Expr) -> Option<usize> {
    match bare(expression) {
        Expr::Lit(ExprLit { lit: Lit::Int(integer), .. }) => integer.base10_parse().ok(),
        _ => None,
    }
}
