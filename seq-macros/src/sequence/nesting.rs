//! Bounds the number of body copies in a nest of `static_for!` loops.
//!
//! A loop learns about its inner loops by searching its body's tokens, and about its outer loops from a macro that they
//! define. Only the second works through another macro, so an inner loop enforces the limits that an outer one misses.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::{LitBool, LitInt};

use super::plain::MAX_LEN;

/// The copies of a loop of unknown length, when `MAX_LEN` copies would exceed the nest's limit.
pub const NESTED_CAPACITY: usize = 8;
/// The most copies in a nest of known lengths: two loops over the longest sequences.
const MAX_COPIES: usize = MAX_LEN * MAX_LEN;
/// The limit is lower with an unknown length, where most copies never run. If the body has a loop of its own, borrow
/// checking takes seconds at this limit, and grows faster than the square of the copy count.
const MAX_COPIES_WITH_UNKNOWN_LENGTH: usize = 512;

/// Loops that are nested one inside the next.
#[derive(Clone, Copy)]
pub struct Nest {
    /// The product of the loops' copy counts.
    copy_count: usize,
    has_unknown_length: bool,
}

impl Nest {
    /// Adds a loop of `len` copies, or of `capacity` copies if its length is unknown.
    pub fn with_loop(self, len: Option<usize>, capacity: usize) -> Self {
        Self {
            copy_count: self.copy_count.saturating_mul(len.unwrap_or(capacity)),
            has_unknown_length: self.has_unknown_length || len.is_none(),
        }
    }

    /// The number of copies for one more loop in this nest, or the error message if that exceeds the limit.
    pub fn choose_copy_count(self, len: Option<usize>) -> Result<usize, String> {
        let is_constrained =
            self.has_unknown_length || self.copy_count.saturating_mul(MAX_LEN) > MAX_COPIES_WITH_UNKNOWN_LENGTH;
        let capacity = if is_constrained { NESTED_CAPACITY } else { MAX_LEN };
        let Self { copy_count, has_unknown_length } = self.with_loop(len, capacity);
        let (limit, remedy) = if has_unknown_length {
            (MAX_COPIES_WITH_UNKNOWN_LENGTH, "write each length in the syntax, as in `S.take(3)`, ")
        } else {
            (MAX_COPIES, "")
        };
        if copy_count > limit {
            return Err(format!(
                "nested `static_for!` loops need {copy_count} copies of the body, but the limit is {limit}: {remedy}\
                 move the inner loop into a generic function, or use `for` where no constant is needed"
            ));
        }
        Ok(len.unwrap_or(capacity))
    }
}

impl Parse for Nest {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let copy_count = input.parse::<LitInt>()?.base10_parse()?;
        Ok(Self { copy_count, has_unknown_length: input.parse::<LitBool>()?.value })
    }
}

impl ToTokens for Nest {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let (copy_count, has_unknown_length) = (Literal::usize_unsuffixed(self.copy_count), self.has_unknown_length);
        tokens.extend(quote!(#copy_count #has_unknown_length));
    }
}
