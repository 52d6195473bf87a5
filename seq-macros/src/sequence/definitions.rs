//! `sequence!`: its items, and what each expands to.

use proc_macro2::{Literal, Span, TokenStream};
use quote::{TokenStreamExt, format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Error, Expr, Generics, Ident, Token, Type, Visibility, parenthesized, parse_quote, token};

use super::calls::split_at;
use super::lower::{Shape, Term};
use super::plain::{MAX_LEN, plain_type};
use super::scope::Scope;
use super::syntax::{bare, chain};

enum Head {
    Type(Ident, Generics),
    Pair(Ident, Ident),
    Const(Ident, Box<Type>),
}

struct Definition {
    attributes: Vec<Attribute>,
    visibility: Visibility,
    head: Head,
    /// A mistake here spoils this definition alone.
    body: syn::Result<Expr>,
}

impl Parse for Definition {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let (attributes, visibility) = (input.call(Attribute::parse_outer)?, input.parse()?);
        let head = if input.parse::<Option<Token![const]>>()?.is_some() {
            let (name, _, of_type) = (input.parse()?, input.parse::<Token![:]>()?, input.parse()?);
            Head::Const(name, of_type)
        } else if input.parse::<Option<Token![type]>>()?.is_none() {
            return Err(input.error("expected a definition: `type Name = ..;` or `const NAME: Type = ..;`"));
        } else if input.peek(token::Paren) {
            let names;
            parenthesized!(names in input);
            let (front, _, back) = (names.parse()?, names.parse::<Token![,]>()?, names.parse()?);
            Head::Pair(front, back)
        } else {
            Head::Type(input.parse()?, input.parse()?)
        };
        input.parse::<Token![=]>()?;
        let body = chain(input, |input| input.is_empty() || input.peek(Token![;]));
        input.parse::<Option<Token![;]>>()?;
        Ok(Self { attributes, visibility, head, body })
    }
}

pub fn expand(input: ParseStream) -> syn::Result<TokenStream> {
    let mut scope = Scope::new(input.parse()?);
    let mut output = TokenStream::new();
    while !input.is_empty() {
        match input.parse::<Definition>() {
            Ok(definition) => output.extend(definition.expand(&mut scope)),
            Err(error) => {
                input.parse::<TokenStream>()?;
                output.extend(error.into_compile_error());
            }
        }
    }
    Ok(output)
}

impl Definition {
    fn expand(&self, scope: &mut Scope) -> TokenStream {
        scope.generics = Generics::default();
        let body = self.body.as_ref().map_err(Error::clone);
        match &self.head {
            Head::Const(name, of_type) => {
                let value = body.and_then(|body| constant(scope, of_type, body));
                let (prefix, value) = (self.prefix(), value.unwrap_or_else(Error::into_compile_error));
                quote!(#prefix const #name: #of_type = #value;)
            }
            Head::Type(name, generics) => {
                scope.generics = generics.clone();
                let root = &scope.root;
                for parameter in scope.generics.type_params_mut().filter(|parameter| parameter.bounds.is_empty()) {
                    parameter.bounds.push(parse_quote!(#root::Sequence));
                }
                let items = body.and_then(|body| self.one_type(scope, name, body));
                items.unwrap_or_else(|error| self.stub(scope, name, error.into_compile_error()))
            }
            Head::Pair(front, back) => {
                body.and_then(|body| self.pair(scope, front, back, body)).unwrap_or_else(|error| {
                    let mut stubs = self.stub(scope, front, error.into_compile_error());
                    let prefix = self.prefix();
                    stubs.extend(quote!(#prefix type #back = #front;));
                    stubs
                })
            }
        }
    }

    fn one_type(&self, scope: &mut Scope, name: &Ident, body: &Expr) -> syn::Result<TokenStream> {
        if let Expr::Closure(closure) = bare(body) {
            let (prefix, conditions) = (self.prefix(), self.conditions());
            let (marker, function) = (scope.marker(name), scope.function_type(name, closure)?);
            return Ok(quote!(#prefix #marker #conditions #function));
        }
        let term = scope.definition(body)?;
        Ok(if scope.generics.params.is_empty() {
            self.evaluated(scope, name, term)
        } else {
            self.lazy(scope, name, term)
        })
    }

    fn pair(&self, scope: &mut Scope, front: &Ident, back: &Ident, body: &Expr) -> syn::Result<TokenStream> {
        let call = split_at(body).ok_or_else(|| Error::new_spanned(body, "only `split_at` gives two sequences"))?;
        let (front_term, mut back_term) = (scope.split(call, true)?, scope.split(call, false)?);
        // Reading the front first keeps a mistake in the chain from being reported for both.
        let (first, code) = (hidden_use(front), back_term.code);
        back_term.code = quote!({ let _first = #first; #code });
        let mut items = self.evaluated(scope, front, front_term);
        items.extend(self.evaluated(scope, back, back_term));
        Ok(items)
    }

    /// A free constant, which even `cargo check` evaluates, and the plain type that reads it.
    fn evaluated(&self, scope: &mut Scope, name: &Ident, term: Term) -> TokenStream {
        let (prefix, conditions, result, code) = (self.prefix(), self.conditions(), hidden(name), term.code);
        // Under `cfg`, another definition of the name may be the one that counts.
        if conditions.is_empty() {
            scope.defined.insert(name.to_string(), term.shape);
        }
        if term.shape == Shape::Number {
            let int = scope.public("Int");
            return quote!(#conditions const #result: ::core::primitive::i64 = #code; #prefix type #name = #int<#result>;);
        }
        let (root, slots) = (&scope.root, scope.private("Slots"));
        let reader = hidden_use(name);
        let reader = quote!(#reader.);
        let slot = |index| {
            let mut slot = reader.clone();
            slot.append(Literal::usize_unsuffixed(index));
            slot
        };
        let first = |len| plain_type(root, (0..len).map(slot));
        let plain = match term.shape.len() {
            Some(len @ ..=MAX_LEN) => first(len),
            _ => {
                let (padded, len) = (first(MAX_LEN), slot(MAX_LEN));
                quote!(<#padded as #root::seq::plain::Trim<{ #len }>>::Plain)
            }
        };
        quote!(#conditions const #result: #slots = #slots::of(#code); #prefix type #name = #plain;)
    }

    /// A struct that works out its values for each choice of parameters.
    fn lazy(&self, scope: &Scope, name: &Ident, term: Term) -> TokenStream {
        let (root, prefix, conditions, code) = (&scope.root, self.prefix(), self.conditions(), term.code);
        let (values, (parameters, arguments, _)) = (scope.public("Values"), scope.generics.split_for_impl());
        let sequence = |name: &Ident, code| {
            let marker = scope.marker(name);
            quote! {
                #marker
                #conditions
                impl #parameters #root::Sequence for #name #arguments { const VALUES: #values = #code; }
            }
        };
        if term.shape != Shape::Number {
            let (items, parameters) = (sequence(name, code), without_defaults(&scope.generics));
            let acts_as_values = scope.private("acts_as_values");
            return quote! {
                #prefix #items
                #conditions
                #acts_as_values!([#parameters] #name #arguments = Self(::core::marker::PhantomData));
            };
        }
        let (single, front, visibility) = (hidden(name), scope.public("Front"), &self.visibility);
        let (items, generics) = (sequence(&single, quote!(#values::repeat(#code, 1))), &scope.generics);
        quote! {
            #conditions #[doc(hidden)] #visibility #items
            #[allow(type_alias_bounds)] #prefix type #name #generics = #front<#single #arguments>;
        }
    }

    /// Keeps the name defined, so that its uses add no errors.
    fn stub(&self, scope: &Scope, name: &Ident, error: TokenStream) -> TokenStream {
        let (prefix, generics, refused) = (self.prefix(), &scope.generics, scope.private("Refused"));
        let types = generics.type_params().map(|parameter| &parameter.ident);
        quote!(#[allow(type_alias_bounds)] #prefix type #name #generics = #refused<{ #error }, (#(#types,)*)>;)
    }

    fn prefix(&self) -> TokenStream {
        let Self { attributes, visibility, .. } = self;
        quote!(#(#attributes)* #visibility)
    }

    fn conditions(&self) -> TokenStream {
        let conditions = self.attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
        quote!(#(#conditions)*)
    }
}

fn constant(scope: &Scope, of_type: &Type, body: &Expr) -> syn::Result<TokenStream> {
    let name = match of_type {
        Type::Group(group) => return constant(scope, &group.elem, body),
        Type::Path(path) => path.path.segments.last().map(|last| last.ident.to_string()),
        _ => None,
    };
    match name.as_deref() {
        Some("Values") => Ok(scope.sequence(body)?.code),
        Some("usize") => scope.answer(body).and_then(|_| scope.index(body)),
        _ => scope.answer(body),
    }
}

/// The parameters as an impl declares them, each with its comma.
fn without_defaults(generics: &Generics) -> TokenStream {
    let declared: Generics = {
        let parameters = generics.split_for_impl().0;
        parse_quote!(#parameters)
    };
    let parameters = declared.params.iter();
    quote!(#(#parameters,)*)
}

fn hidden(name: &Ident) -> Ident {
    format_ident!("__Sequence{}", name, span = Span::call_site())
}

/// The same name where it is read: if the constant failed, the compiler's note then points at the definition's name.
fn hidden_use(name: &Ident) -> Ident {
    let mut hidden = hidden(name);
    hidden.set_span(name.span());
    hidden
}
