//! `#[derive(Layout)]`: reads the attribute, then writes each step as a call into `seqpack`.

mod arguments;
mod expand;
mod parse;
mod steps;
mod syntax;

use proc_macro2::TokenStream;
use syn::DeriveInput;

use crate::emit::Root;

pub fn derive(input: &DeriveInput) -> TokenStream {
    let mut root = Root::default();
    match parse::layout(input, &mut root) {
        Ok(layout) => expand::layout(input, &root, &layout),
        Err(error) => expand::stub(input, &root, error),
    }
}
