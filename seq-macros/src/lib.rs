//! The procedural macros of `seqpack`. They handle syntax only: all arithmetic is in that crate.

mod emit;
mod layout;
mod panicking_variant;
mod sequence;

use proc_macro::TokenStream;
use syn::parse::Parser;

/// The body of `seqpack::seq!`.
#[proc_macro]
pub fn seq(input: TokenStream) -> TokenStream {
    sequence::plain::expand.parse(input).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// A bare name in `seqpack::seq!`. The compiler prints this macro's name under its error for a bare const parameter.
#[proc_macro]
pub fn write_const_parameters_in_braces(input: TokenStream) -> TokenStream {
    sequence::plain::expand_constant.parse(input).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// `docs/layouts.md` describes every setting and step.
#[proc_macro_derive(Layout, attributes(layout))]
pub fn derive_layout(input: TokenStream) -> TokenStream {
    layout::derive(&syn::parse_macro_input!(input)).into()
}

/// The body of `seqpack::sequence!`.
#[proc_macro]
pub fn sequence(input: TokenStream) -> TokenStream {
    sequence::definitions::expand.parse(input).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// The body of `seqpack::static_for!`.
#[proc_macro]
pub fn static_for(input: TokenStream) -> TokenStream {
    sequence::unroll::expand.parse(input).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// For use inside `seqpack`. Placed on `fn try_name(..) -> Result<T, E>`, it adds `fn name(..) -> T`, which panics at
/// its caller's line. The doc comment describes `name`, and the argument says when the call fails.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn panicking_variant(condition: TokenStream, function: TokenStream) -> TokenStream {
    let expansion = panicking_variant::expand(&syn::parse_macro_input!(condition), syn::parse_macro_input!(function));
    expansion.unwrap_or_else(syn::Error::into_compile_error).into()
}
