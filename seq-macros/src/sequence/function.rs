//! Closures, which become loops, and the function types that carry them into generic code.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{BinOp, Error, Expr, ExprClosure, GenericParam, Ident, ReturnType, Type, parse_quote};

use super::methods::Signature;
use super::scope::{Scope, spelling};
use super::syntax::{Spelling, bare};
use crate::emit::keep_grouping;

impl Scope {
    /// Runs the `Loop` that `start` gives with a closure, a `const fn` or a function type, and gives it back finished.
    pub fn drive(&self, start: &TokenStream, signature: Signature, function: &Expr) -> syn::Result<TokenStream> {
        let [state, first, second, result] =
            ["state", "_first", "_second", "result"].map(|name| Ident::new(name, Span::mixed_site()));
        let arguments = &[&first, &second][..signature.arity()];
        let expected = || Error::new_spanned(function, format!("expected a closure such as `{}`", signature.usage()));
        let output = if signature == Signature::Predicate { quote!(bool) } else { quote!(i64) };
        let call = match bare(function) {
            Expr::Closure(closure) if closure.inputs.len() == arguments.len() => {
                let (patterns, body) = (closure.inputs.iter(), keep_grouping(closure.body.to_token_stream()));
                quote!(#(let #patterns = #arguments;)* let #result: ::core::primitive::#output = #body;)
            }
            Expr::Path(path) if spelling(path) == Some(Spelling::Lower) => {
                quote!(let #result: ::core::primitive::#output = #path(#(#arguments),*);)
            }
            Expr::Path(path) => return Ok(self.drive_type(start, signature, path)),
            _ => return Err(expected()),
        };
        Ok(quote!(({
            let mut #state = #start;
            while let ::core::option::Option::Some((#first, #second)) = #state.arguments() {
                #call
                #state.put(#result as ::core::primitive::i64);
            }
            #state
        })))
    }

    fn drive_type(&self, start: &TokenStream, signature: Signature, function: &impl ToTokens) -> TokenStream {
        let (job, state, bound) = (self.private("Job"), self.private("Loop"), self.function_trait(signature));
        let marker = self.marker(&quote!(__Start));
        let (parameters, arguments, _) = self.generics.split_for_impl();
        quote!(({
            #marker
            impl #parameters #job for __Start #arguments { const LOOP: #state = #start; }
            <<#function as #bound>::Run<__Start #arguments> as #job>::LOOP
        }))
    }

    /// The impl that makes the struct `name` stand for `closure`.
    pub fn function_type(&self, name: &Ident, closure: &ExprClosure) -> syn::Result<TokenStream> {
        let signature = match closure.inputs.len() {
            1 if gives_bool(closure) => Signature::Predicate,
            1 => Signature::Unary,
            2 => Signature::Binary,
            _ => return Err(Error::new_spanned(closure, "a function type takes one value or two")),
        };
        let (job, state, bound) = (self.private("Job"), self.private("Loop"), self.function_trait(signature));
        let finished = self.drive(&quote!(<__J as #job>::LOOP), signature, &Expr::Closure(closure.clone()))?;
        let (parameters, arguments, _) = self.generics.split_for_impl();
        let mut with_job = self.generics.clone();
        with_job.params.push(parse_quote!(__J: #job));
        let run_parameters = with_job.split_for_impl().0;
        Ok(quote! {
            const _: () = {
                pub struct __Run<F, J>(::core::marker::PhantomData<(F, J)>);
                impl #run_parameters #job for __Run<#name #arguments, __J> { const LOOP: #state = #finished; }
                impl #parameters #bound for #name #arguments { type Run<__J: #job> = __Run<Self, __J>; }
            };
        })
    }

    /// An empty struct with the parameters in scope.
    pub fn marker(&self, name: &impl ToTokens) -> TokenStream {
        let generics = &self.generics;
        let types = generics.params.iter().filter_map(|parameter| match parameter {
            GenericParam::Type(parameter) => Some(&parameter.ident),
            _ => None,
        });
        quote!(struct #name #generics (::core::marker::PhantomData<(#(#types,)*)>);)
    }

    fn function_trait(&self, signature: Signature) -> TokenStream {
        self.public(match signature {
            Signature::Unary => "Unary",
            Signature::Binary => "Binary",
            Signature::Predicate => "Predicate",
        })
    }
}

/// Whether the closure says `-> bool`, or is a comparison.
fn gives_bool(closure: &ExprClosure) -> bool {
    use BinOp::{And, Eq, Ge, Gt, Le, Lt, Ne, Or};
    match (&closure.output, bare(&closure.body)) {
        (ReturnType::Type(_, output), _) => matches!(&**output, Type::Path(output) if output.path.is_ident("bool")),
        (_, Expr::Binary(body)) => matches!(body.op, And(_) | Or(_) | Eq(_) | Ne(_) | Lt(_) | Le(_) | Gt(_) | Ge(_)),
        _ => false,
    }
}
