//! `static_for!`.

use proc_macro2::{Delimiter, Literal, Span, TokenStream, TokenTree};
use quote::quote;
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Error, Expr, Ident, Pat, Token, parenthesized, token};

use super::lower::Term;
use super::nesting::{NESTED_CAPACITY, Nest};
use super::plain::MAX_LEN;
use super::scope::Scope;
use super::syntax::{bare, chain};
use crate::emit::{Site, keep_grouping, ungroup};

enum Binding {
    Variable(Box<Pat>),
    Constant(Ident),
}

fn parse_binding(input: ParseStream) -> syn::Result<Binding> {
    Ok(match input.parse::<Option<Token![const]>>()? {
        Some(_) => Binding::Constant(input.parse()?),
        None => Binding::Variable(Box::new(Pat::parse_single(input)?)),
    })
}

fn is_body(input: ParseStream) -> bool {
    let ahead = input.fork();
    ahead.parse::<TokenTree>().is_ok() && ahead.is_empty()
}

/// The arguments of one `static_for!`.
struct StaticFor {
    index: Option<Ident>,
    value: Binding,
    source: Expr,
    sequence: Term,
    /// The sequence's length, if the syntax shows it.
    len: Option<usize>,
    body: TokenStream,
}

fn parse_loop(scope: &Scope, input: ParseStream) -> syn::Result<StaticFor> {
    let (index, value) = if input.peek(token::Paren) {
        let names;
        parenthesized!(names in input);
        let (index, _, value) = (Ident::parse_any(&names)?, names.parse::<Token![,]>()?, parse_binding(&names)?);
        (Some(index), value)
    } else {
        (None, parse_binding(input)?)
    };
    input.parse::<Token![in]>()?;
    let source = chain(input, is_body)?;
    let sequence = scope.sequence(&source)?;
    let body = match ungroup(input.parse()?).into_iter().next() {
        Some(TokenTree::Group(body)) if body.delimiter() == Delimiter::Brace => keep_grouping(body.stream()),
        _ => return Err(input.error("expected a body in braces")),
    };
    let len = sequence.shape.len().filter(|&len| len <= MAX_LEN);
    Ok(StaticFor { index, value, source, sequence, len, body })
}

/// For each `static_for!` at any depth in `tokens`, `outer` extended by the loops down to that one.
fn find_inner_nests(scope: &Scope, tokens: TokenStream, outer: Nest) -> Vec<Nest> {
    let trees: Vec<_> = tokens.into_iter().collect();
    let mut nests = Vec::new();
    for (position, tree) in trees.iter().enumerate() {
        let TokenTree::Group(group) = tree else { continue };
        if let [.., TokenTree::Ident(name), TokenTree::Punct(bang)] = &trees[..position]
            && name == "static_for"
            && bang.as_char() == '!'
            && let Ok(inner) = (|input: ParseStream| parse_loop(scope, input)).parse2(group.stream())
        {
            let nest = outer.with_loop(inner.len, NESTED_CAPACITY);
            nests.push(nest);
            nests.extend(find_inner_nests(scope, inner.body, nest));
        } else {
            nests.extend(find_inner_nests(scope, group.stream(), outer));
        }
    }
    nests
}

pub fn expand(input: ParseStream) -> syn::Result<TokenStream> {
    let (scope, outer) = (Scope::new(input.parse()?), input.parse::<Nest>()?);
    let StaticFor { index, value, source, sequence, len, body } = parse_loop(&scope, input)?;
    let mut copy_count = MAX_LEN;
    for others in find_inner_nests(&scope, body.clone(), outer).into_iter().chain([outer]) {
        let count = others.choose_copy_count(len).map_err(|message| Error::new_spanned(&source, message))?;
        copy_count = copy_count.min(count);
    }

    let (values, convert, code) = (scope.public("Values"), scope.private("Convert"), sequence.code);
    let checked = if len.is_none() && copy_count < MAX_LEN {
        Site::of(&source).call(&convert, "check_nested_length", quote!(#code, #copy_count))
    } else {
        code.clone()
    };
    let [turn, list] = ["turn", "_list"].map(|name| Ident::new(name, Span::mixed_site()));
    // A constant guard keeps the copies past the end out of even a debug build. It needs a name for the values: a
    // chain repeated in every guard would repeat its errors too. An item gives one, but cannot see generic parameters.
    let (setup, named) = match (&value, bare(&source)) {
        (Binding::Constant(_), _) => (quote!(const __VALUES: #values = #checked;), Some(quote!(__VALUES))),
        (_, source) => (quote!(let #list = const { &#checked };), matches!(source, Expr::Path(_)).then_some(code)),
    };

    let copies = (0..copy_count).map(|i| {
        let [i, due, running, next] = [i, 2 * i, 2 * i + 1, 2 * i + 2].map(Literal::usize_unsuffixed);
        let (position, value) = match &value {
            Binding::Constant(name) => {
                let position = quote!(#convert::clamp(&__VALUES, #i));
                let value = quote!(#[allow(dead_code)] const #name: ::core::primitive::i64 = #position.1;);
                (quote!(#position.0), value)
            }
            Binding::Variable(pattern) => (quote!(#i), quote!(let #pattern = #list.at(#i);)),
        };
        let index = index.iter();
        let exists = len.is_none().then(|| match &named {
            Some(named) => quote!(const { #i < #named.len() } &&),
            None => quote!(#i < #list.len() &&),
        });
        // Each copy is a loop of one pass, so that `break` and `continue` have their usual meanings. `turn` is even
        // between copies, and a `break` leaves it odd. Only a `continue` takes the back edge: one in every copy makes
        // borrow checking superlinear in the number of copies.
        quote! {
            if #exists #turn == #due {
                loop {
                    #turn += 1;
                    if #turn == #running {
                        #(#[allow(dead_code)] const #index: ::core::primitive::usize = #position;)*
                        #value
                        #body
                    }
                    #turn = #next;
                    break;
                }
            }
        }
    });
    // The copies past the end never run, so what the lints see in them is no mistake.
    let lints = len.is_none().then(|| quote!(unconditional_panic, arithmetic_overflow, clippy::out_of_bounds_indexing));
    let (root, nest) = (&scope.root, outer.with_loop(len, copy_count));
    Ok(quote!({
        macro_rules! __seqpack_nested {
            ($($tokens:tt)*) => { #root::seq::__private::static_for! { #root #nest $($tokens)* } };
        }
        #setup
        #[allow(unused_mut, unused_variables)]
        let mut #turn = 0u8;
        #[allow(#lints)]
        { #(#copies)* };
    }))
}
