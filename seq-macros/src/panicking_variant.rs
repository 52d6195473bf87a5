//! The attribute that derives each panicking method of `Values` from its `try_` variant.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::{
    Error, FnArg, GenericArgument, ItemFn, LitStr, Pat, PathArguments, ReturnType, Signature, Type, parse_quote,
};

pub fn expand(condition: &LitStr, mut fallible: ItemFn) -> syn::Result<TokenStream> {
    let Signature { constness, ident: try_name, generics, inputs, output, .. } = &fallible.sig;
    let try_text = try_name.to_string();
    let (Some(name), Some(value_type)) = (try_text.strip_prefix("try_"), get_value_type(output)) else {
        return Err(Error::new_spanned(&fallible.sig, "expected `fn try_name(..) -> Result<T, E>`"));
    };

    let (mut parameters, mut arguments) = (inputs.clone(), Vec::new());
    for parameter in &mut parameters {
        // The panicking variant only forwards its arguments, so none is `mut`.
        match parameter {
            FnArg::Receiver(receiver) => {
                receiver.mutability = None;
                arguments.push(Ident::from(receiver.self_token));
            }
            FnArg::Typed(typed) => {
                let Pat::Ident(binding) = &mut *typed.pat else {
                    return Err(Error::new_spanned(typed, "expected a parameter name"));
                };
                binding.mutability = None;
                arguments.push(binding.ident.clone());
            }
        }
    }

    let (attributes, visibility, condition) = (fallible.attrs.clone(), &fallible.vis, condition.value());
    let panics_doc = format!("\n # Panics\n Where [`{try_name}`](Self::{try_name}) returns an error: {condition}.");
    let try_doc = format!(" [`{name}`](Self::{name}), or an error {condition}.");
    fallible.attrs.retain(|attribute| !attribute.path().is_ident("doc"));
    fallible.attrs.push(parse_quote!(#[doc = #try_doc]));
    let name = Ident::new(name, try_name.span());
    Ok(quote! {
        #(#attributes)*
        #[doc = #panics_doc]
        #[track_caller]
        #visibility #constness fn #name #generics(#parameters) -> #value_type {
            match Self::#try_name(#(#arguments),*) {
                Ok(value) => value,
                Err(error) => error.raise(),
            }
        }

        #fallible
    })
}

/// The `T` of `-> Result<T, E>`.
fn get_value_type(output: &ReturnType) -> Option<&GenericArgument> {
    if let ReturnType::Type(_, result) = output
        && let Type::Path(result) = &**result
        && let PathArguments::AngleBracketed(types) = &result.path.segments.last()?.arguments
    {
        types.args.first()
    } else {
        None
    }
}
