//! What the names in a chain mean.

use std::collections::HashMap;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{ExprPath, GenericParam, Generics, Ident, TypeParam, TypeParamBound};

use super::lower::{Shape, Term};
use super::syntax::Spelling;
use crate::emit::{Root, Site, keep_grouping, to_i64};

/// The crate's path, the parameters of the definition at hand, and the definitions before it.
pub struct Scope {
    pub root: Root,
    pub generics: Generics,
    pub defined: HashMap<String, Shape>,
}

impl Scope {
    pub fn new(root: Root) -> Self {
        Self { root, generics: Generics::default(), defined: HashMap::new() }
    }

    /// The path of a public item of `seqpack::seq`.
    pub fn public(&self, name: &str) -> TokenStream {
        let (root, name) = (&self.root, Ident::new(name, Span::call_site()));
        quote!(#root::seq::#name)
    }

    pub fn private(&self, name: &str) -> TokenStream {
        let (root, name) = (&self.root, Ident::new(name, Span::call_site()));
        quote!(#root::seq::__private::#name)
    }

    fn parameter(&self, path: &ExprPath) -> Option<&GenericParam> {
        let name = path.path.get_ident()?;
        self.generics.params.iter().find(|parameter| match parameter {
            GenericParam::Type(parameter) => parameter.ident == *name,
            GenericParam::Const(parameter) => parameter.ident == *name,
            GenericParam::Lifetime(_) => false,
        })
    }

    fn earlier(&self, path: &ExprPath) -> Option<Shape> {
        let name = path.path.get_ident().filter(|_| self.parameter(path).is_none())?;
        self.defined.get(&name.to_string()).copied()
    }

    /// Whether the path surely names a type.
    pub fn is_type(&self, path: &ExprPath) -> bool {
        match self.parameter(path) {
            Some(parameter) => matches!(parameter, GenericParam::Type(_)),
            None => self.earlier(path).is_some() || spelling(path) == Some(Spelling::Camel),
        }
    }

    /// A path where a sequence must stand: a type, or some type's `VALUES`.
    pub fn named_sequence(&self, path: &ExprPath) -> Term {
        if path.path.segments.len() > 1 && path.path.segments.last().is_some_and(|last| last.ident == "VALUES") {
            return Term::sequence(path.to_token_stream(), None);
        }
        Term::sequence(self.type_values(path), self.earlier(path).and_then(Shape::len))
    }

    pub fn type_values(&self, sequence: &impl ToTokens) -> TokenStream {
        let root = &self.root;
        quote!(<#sequence as #root::Sequence>::VALUES)
    }

    /// A path where a number must stand: a constant, or a type-level number.
    pub fn named_number(&self, path: &ExprPath) -> TokenStream {
        if self.is_type(path) {
            let number = self.public("Number");
            quote!(<#path as #number>::VALUE)
        } else {
            to_i64(&self.root, path)
        }
    }

    /// A path where either may stand.
    pub fn named_operand(&self, path: &ExprPath) -> Term {
        match (self.earlier(path), self.parameter(path)) {
            (Some(Shape::Sequence(_)), _) => return self.named_sequence(path),
            (Some(Shape::Number), _) | (_, Some(GenericParam::Const(_))) => {
                return Term::number(self.named_number(path));
            }
            (_, Some(GenericParam::Type(parameter))) if is_bound_by(parameter, "Number") => {
                return Term::number(self.named_number(path));
            }
            _ => {}
        }
        if self.is_type(path) {
            let operand = self.public("Operand");
            return Term::either(quote!(<#path as #operand>::EITHER));
        }
        // An associated constant cannot be imported, and need not be: it is surely a value.
        let owner = path.path.segments.iter().nth_back(1).map(|owner| &owner.ident);
        if path.qself.is_some()
            || owner.is_some_and(|owner| Spelling::of(owner) != Spelling::Lower || is_integer(owner))
        {
            return self.rust_value(path);
        }
        let (absent, alias) = (self.private("Absent"), quote!(__Name));
        let site = Site::of(path);
        let (import, meaning) = (quote_spanned!(site.last=> use #path as __Name;), self.meaning(site, &alias, &alias));
        Term::either(quote!({ use #absent as #alias; { #import #meaning } }))
    }

    /// Ordinary Rust that gives an integer, an array or a `Values`.
    pub fn rust_value(&self, value: &impl ToTokens) -> Term {
        let (site, value) = (Site::of(value), keep_grouping(value.to_token_stream()));
        Term::either(self.meaning(site, &value, &self.private("Absent")))
    }

    fn meaning(&self, site: Site, value: &impl ToTokens, otherwise: &TokenStream) -> TokenStream {
        let (meaning, or) = (self.private("Meaning"), Ident::new("or", site.first));
        quote!(#meaning(#value).#or::<#otherwise>())
    }
}

/// The spelling of a path's last segment.
pub fn spelling(path: &ExprPath) -> Option<Spelling> {
    path.path.segments.last().map(|segment| Spelling::of(&segment.ident))
}

fn is_bound_by(parameter: &TypeParam, name: &str) -> bool {
    parameter.bounds.iter().any(|bound| match bound {
        TypeParamBound::Trait(bound) => bound.path.segments.last().is_some_and(|last| last.ident == name),
        _ => false,
    })
}

fn is_integer(name: &Ident) -> bool {
    let name = name.to_string();
    name.strip_prefix(['i', 'u']).is_some_and(|width| width == "size" || width.parse::<u8>().is_ok())
}
