//! Writes the `Layout` impl.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{DeriveInput, Error, GenericParam};

use super::steps::{Phase, Writer, mentions, state};
use super::syntax::{Layout, Source, Step};
use crate::emit::{Root, Site};

pub fn layout(input: &DeriveInput, root: &Root, layout: &Layout) -> TokenStream {
    let (name, state) = (&input.ident, state());
    let (parameters, arguments, bounds) = input.generics.split_for_impl();
    let unknown: Vec<Ident> = input.generics.params.iter().map(parameter_name).collect();
    let is_generic = !unknown.is_empty();
    let owner = if is_generic { quote!(Self) } else { quote!(#name) };
    let is_padded = layout.steps.iter().any(|step| matches!(step.item, Step::Pad(..) | Step::PadTo(..)));
    let holds_parent = matches!(layout.source.item, Source::Of(_, Some(_)));

    let outline_of = |writer: &Writer, is_static: bool| {
        let statements = &writer.statements;
        let finish = Site::of(name).call(quote!(__ConstBuilder), "finish", quote!(&#state, #is_static, #is_padded));
        quote!(&{ let mut #state = __ConstBuilder::new(); #statements #finish })
    };
    let traced = Writer::write(root, Phase::Compile { unknown: &[] }, &owner, layout);
    let is_static = !traced.reads_self && !holds_parent;
    let mut outline = outline_of(&traced, !traced.reads_self);

    // A free constant is evaluated by `cargo check` even if nothing uses it. The impl reads it, so that a mistake is
    // reported once.
    let mut free = TokenStream::new();
    if is_generic {
        let blind = Writer::write(root, Phase::Compile { unknown: &unknown }, &owner, layout);
        if !blind.is_lost {
            free = outline_of(&blind, false);
            outline = quote!({ let _checked = __OUTLINE; #outline });
        }
    } else {
        free = std::mem::replace(&mut outline, quote!(__OUTLINE));
    }
    if !free.is_empty() {
        free = quote!(const __OUTLINE: &#root::layout::Outline = #free;);
    }

    let descriptor = match &layout.source.item {
        _ if is_padded => quote!(#root::PaddedDescriptor),
        Source::Of(parent, _) => {
            let inherited = Site::of(parent).path(quote!(#parent as #root::Layout), "Descriptor");
            // Inside a constant, a parent that is no layout causes no further errors, and a public impl may name a
            // private one. A constant cannot name a generic parameter, though.
            if mentions(quote!(#parent), &|ident| unknown.contains(ident)) {
                inherited
            } else {
                quote!(<__seqpack::DescriptorTag<{ __seqpack::is_padded::<#inherited>() }> as __seqpack::SelectDescriptor>::Descriptor)
            }
        }
        Source::Shape(_) => quote!(#root::Descriptor),
    };
    let site = match &layout.source.item {
        Source::Of(parent, _) => Site::of(parent),
        Source::Shape(_) => Site { first: Span::call_site(), last: Span::call_site() },
    };
    let (methods, marker) = if is_static {
        let (copy, borrow) =
            (quote!(__Builder::copy_static_descriptor::<Self>()), quote!(__Builder::get_static_descriptor::<Self>()));
        let methods = write_methods(root, site, copy, Some(borrow));
        (methods, quote!(impl #parameters __seqpack::Static for #name #arguments #bounds {}))
    } else {
        let statements = Writer::write(root, Phase::Run, &owner, layout).statements;
        let body = quote! {
            let _checked = <Self as #root::Layout>::OUTLINE;
            let mut #state = __Builder::new();
            #statements
            __Builder::finish(&#state)
        };
        (write_methods(root, site, body, None), TokenStream::new())
    };

    quote! {
        #[allow(unused_braces, unused_parens)]
        const _: () = {
            use #root::layout::__private::{self as __seqpack, LayoutBuilder as __Builder, ConstLayoutBuilder as __ConstBuilder};
            use ::core::{option::Option as __Option, result::Result as __Result};
            #free
            #[automatically_derived]
            impl #parameters #root::Layout for #name #arguments #bounds {
                type Descriptor = #descriptor;
                const OUTLINE: &'static #root::layout::Outline = #outline;
                #methods
            }
            #marker
        };
    }
}

/// The methods `descriptor` and `stored`. If a generic parent is no layout, the compiler reports each method and each
/// type in its signature. They all span `site`, the parent, which makes those errors equal, so that it prints one.
fn write_methods(
    root: &Root,
    site: Site,
    descriptor_body: TokenStream,
    stored_body: Option<TokenStream>,
) -> TokenStream {
    let (inline, receiver, closing) = (quote!(#[inline]), quote!(&self), quote_spanned!(site.last=> >));
    let descriptor = site.path(quote!(Self as #root::Layout), "Descriptor");
    let stored_body = stored_body.iter();
    quote_spanned! {site.first=>
        #inline fn descriptor(#receiver) -> __Result<#descriptor, #root::LayoutError #closing { #descriptor_body }
        #(#inline fn stored(#receiver) -> __Option<&#descriptor #closing { #stored_body })*
    }
}

fn parameter_name(parameter: &GenericParam) -> Ident {
    match parameter {
        GenericParam::Lifetime(parameter) => parameter.lifetime.ident.clone(),
        GenericParam::Type(parameter) => parameter.ident.clone(),
        GenericParam::Const(parameter) => parameter.ident.clone(),
    }
}

/// An impl whose outline is the error, so that uses of the type add no more errors.
pub fn stub(input: &DeriveInput, root: &Root, error: Error) -> TokenStream {
    let (name, error) = (&input.ident, error.into_compile_error());
    let (parameters, arguments, bounds) = input.generics.split_for_impl();
    quote! {
        impl #parameters #root::Layout for #name #arguments #bounds {
            type Descriptor = #root::Descriptor;
            const OUTLINE: &'static #root::layout::Outline = #error;
            fn descriptor(&self) -> ::core::result::Result<#root::Descriptor, #root::LayoutError> {
                ::core::unreachable!()
            }
        }
        impl #parameters #root::layout::__private::Static for #name #arguments #bounds {}
    }
}
