//! What every macro here needs to write code: the path of `seqpack`, and calls that fail on the user's own tokens.

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::{BinOp, Block, Expr, ExprGroup, ExprLit, ExprParen, ExprUnary, Lit, Stmt, UnOp};

/// The path of the `seqpack` crate.
#[derive(Clone)]
pub struct Root(pub TokenStream);

impl Default for Root {
    fn default() -> Self {
        Self(quote!(::seqpack))
    }
}

/// Reads the `$crate` that a `macro_rules!` wrapper puts first.
impl Parse for Root {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        Ok(Self(input.parse::<TokenTree>()?.into()))
    }
}

impl ToTokens for Root {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.0.to_tokens(tokens);
    }
}

/// A stretch of the user's tokens. Stable Rust cannot join spans, but it underlines an expression from its first token
/// to its last.
#[derive(Clone, Copy)]
pub struct Site {
    pub first: Span,
    pub last: Span,
}

impl Site {
    pub fn of(tokens: &impl ToTokens) -> Self {
        let mut trees = ungroup(tokens.to_token_stream()).into_iter().map(|tree| tree.span());
        let first = trees.next().unwrap_or_else(Span::call_site);
        Self { first, last: trees.last().unwrap_or(first) }
    }

    /// `<owner>::item`, which spans exactly this site.
    pub fn path(self, owner: impl ToTokens, item: &str) -> TokenStream {
        let item = Ident::new(item, self.last);
        quote_spanned!(self.first=> <#owner>::#item)
    }

    /// `<owner>::function(arguments)`. If the function is `#[track_caller]`, its panic underlines exactly this site.
    pub fn call(self, owner: impl ToTokens, function: &str, arguments: impl ToTokens) -> TokenStream {
        let function = Ident::new(function, self.first);
        let mut call = quote_spanned!(self.first=> <#owner>::#function);
        call.extend(quote_spanned!(self.last=> (#arguments)));
        call
    }
}

/// Removes the invisible brackets that a `macro_rules!` fragment such as `$e:expr` arrives in.
pub fn ungroup(tokens: TokenStream) -> TokenStream {
    let mut trees = tokens.clone().into_iter();
    match (trees.next(), trees.next()) {
        (Some(TokenTree::Group(group)), None) if group.delimiter() == Delimiter::None => ungroup(group.stream()),
        _ => tokens,
    }
}

/// The tokens, with parentheses around each `$e:expr` that has an operator. The compiler ignores invisible brackets in a
/// procedural macro's output, which would turn `$e * 2` into `1 + 2 * 2`.
pub fn keep_grouping(tokens: TokenStream) -> TokenStream {
    let regroup = |tree| {
        let TokenTree::Group(group) = tree else { return tree };
        let needs_parentheses = group.delimiter() == Delimiter::None
            && matches!(
                syn::parse2(group.stream()),
                Ok(Expr::Binary(_) | Expr::Cast(_) | Expr::Unary(_) | Expr::Range(_) | Expr::Reference(_))
            );
        if needs_parentheses {
            return Group::new(Delimiter::Parenthesis, keep_grouping(group.stream())).into();
        }
        if !has_fragments(group.stream()) {
            return group.into();
        }
        let mut kept = Group::new(group.delimiter(), keep_grouping(group.stream()));
        kept.set_span(group.span());
        kept.into()
    };
    tokens.into_iter().map(regroup).collect()
}

fn has_fragments(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|tree| match tree {
        TokenTree::Group(group) => group.delimiter() == Delimiter::None || has_fragments(group.stream()),
        _ => false,
    })
}

/// A constant expression of any integer type, as an `i64`. A value that does not fit is an error on the expression.
pub fn to_i64(root: &Root, expression: &impl ToTokens) -> TokenStream {
    let tokens = ungroup(expression.to_token_stream());
    // Literals, the common case, need no parsing.
    if tokens.clone().into_iter().all(|tree| is_plain_literal(&tree) || matches!(tree, TokenTree::Punct(_))) {
        return tokens;
    }
    let site = Site::of(&tokens);
    let (sign, magnitude) = match syn::parse2(tokens.clone()) {
        // Left alone, it takes the type `i64` from its place. Under a cast it would be an `i32`.
        Ok(expression) if is_untyped(&expression) => return keep_grouping(tokens),
        // The minus comes after the cast, so that it suits an unsigned constant too.
        Ok(Expr::Unary(ExprUnary { op: minus @ UnOp::Neg(_), expr, .. })) if matches!(*expr, Expr::Path(_)) => {
            (Some(minus), expr.into_token_stream())
        }
        _ => (None, keep_grouping(tokens)),
    };
    let convert = quote!(#root::seq::__private::Convert);
    let integer = site.call(&convert, "integer", magnitude);
    site.call(&convert, "to_i64", quote!(#sign(#integer as ::core::primitive::i128)))
}

fn is_plain_literal(tree: &TokenTree) -> bool {
    matches!(tree, TokenTree::Literal(literal) if !literal.to_string().contains(['i', 'u', '\'']))
}

/// Whether only literals without a suffix decide the expression's type, as in `1 << BITS`.
pub fn is_untyped(expression: &Expr) -> bool {
    let ends_untyped = |block: &Block| matches!(block.stmts.last(), Some(Stmt::Expr(last, None)) if is_untyped(last));
    match expression {
        Expr::Lit(ExprLit { lit: Lit::Int(integer), .. }) => integer.suffix().is_empty(),
        Expr::Paren(ExprParen { expr, .. }) | Expr::Group(ExprGroup { expr, .. }) => is_untyped(expr),
        Expr::Unary(unary) => is_untyped(&unary.expr),
        Expr::Binary(binary) => {
            is_untyped(&binary.left)
                && (matches!(binary.op, BinOp::Shl(_) | BinOp::Shr(_)) || is_untyped(&binary.right))
        }
        Expr::Block(block) => ends_untyped(&block.block),
        Expr::If(choice) => {
            ends_untyped(&choice.then_branch) && choice.else_branch.as_ref().is_some_and(|(_, other)| is_untyped(other))
        }
        Expr::Match(choice) => choice.arms.iter().all(|arm| is_untyped(&arm.body)),
        _ => false,
    }
}

/// A question to end an error with, if `unknown` is another library's word for a known name, or a slip for one.
pub fn suggestion<'a>(
    unknown: &str,
    known: impl Iterator<Item = &'a str>,
    synonyms: &[(&str, &'a str)],
) -> Option<String> {
    let unknown = unknown.to_lowercase();
    let synonym = synonyms.iter().find(|(other, _)| *other == unknown).map(|(_, ours)| *ours);
    let alike = known.map(|name| (strsim::jaro_winkler(&unknown, name), name)).filter(|(likeness, _)| *likeness > 0.8);
    let meant = synonym.or_else(|| Some(alike.max_by(|a, b| a.0.total_cmp(&b.0))?.1))?;
    Some(format!("; did you mean `{meant}`?"))
}
