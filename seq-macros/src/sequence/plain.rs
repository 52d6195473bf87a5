//! `seq![..]`.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Error, Expr, Ident, Stmt, Token};

use super::syntax::{Spelling, bare};
use crate::emit::{Root, to_i64};

/// `seqpack::seq::MAX_LEN`: there is a plain type for each length up to it.
pub const MAX_LEN: usize = 64;

pub fn expand(input: ParseStream) -> syn::Result<TokenStream> {
    let root: Root = input.parse()?;
    let values = input.parse_terminated(Expr::parse, Token![,])?;
    if let Some(range) = values.iter().find(|value| matches!(value, Expr::Range(_))) {
        return Err(Error::new_spanned(range, "`seq!` lists each value; `sequence!` takes `0..4` and `[0; 4]`"));
    }
    if let Some(extra) = values.iter().nth(MAX_LEN) {
        let message = format!("too long: {} values, but a sequence holds at most {MAX_LEN}", values.len());
        return Err(Error::new_spanned(extra, message));
    }
    let values = values.iter().map(|value| expand_value(&root, value));
    Ok(plain_type(&root, values))
}

pub fn plain_type(root: &Root, values: impl ExactSizeIterator<Item = TokenStream>) -> TokenStream {
    let name = format_ident!("Seq{}", values.len());
    quote!(#root::seq::plain::#name<#({ #values }),*>)
}

fn expand_value(root: &Root, value: &Expr) -> TokenStream {
    let value = bare(value);
    // Rust accepts a const parameter in a type only unconverted.
    if let Some(name) = as_const_parameter(value) {
        return name.to_token_stream();
    }
    match as_ident(value) {
        Some(name) if Spelling::of(name) != Spelling::Lower => {
            quote!(#root::seq::__private::write_const_parameters_in_braces!(#root #name))
        }
        _ => to_i64(root, value),
    }
}

/// A bare name, converted as a constant. If it is a const parameter, the compiler rejects it before any code of ours can
/// run, but names the macro that the token comes from. So the name takes this macro's span.
pub fn expand_constant(input: ParseStream) -> syn::Result<TokenStream> {
    let (root, mut name): (Root, Ident) = (input.parse()?, input.parse()?);
    name.set_span(Span::mixed_site().located_at(name.span()));
    Ok(to_i64(&root, &name))
}

/// The name in `{ N }`.
pub fn as_const_parameter(value: &Expr) -> Option<&Ident> {
    let Expr::Block(block) = bare(value) else { return None };
    let [Stmt::Expr(only, None)] = block.block.stmts.as_slice() else { return None };
    as_const_parameter(only).or_else(|| as_ident(only))
}

fn as_ident(value: &Expr) -> Option<&Ident> {
    if let Expr::Path(path) = bare(value) { path.path.get_ident() } else { None }
}
