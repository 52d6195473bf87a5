//! Method calls, and the ways to start a chain.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::{Error, Expr, ExprCall, ExprField, ExprMethodCall, ExprRange, Member, RangeLimits, Token};

use super::lower::{Shape, Term};
use super::methods::{Input, Length, Method, Output, Signature};
use super::scope::Scope;
use super::syntax::{bare, literal};
use crate::emit::{Site, to_i64};

type Arguments = Punctuated<Expr, Token![,]>;

impl Site {
    /// From a method's name to its closing parenthesis.
    pub fn of_call(call: &ExprMethodCall) -> Self {
        Self { first: call.method.span(), last: call.paren_token.span.join() }
    }

    fn error(self, message: String) -> Error {
        let (first, last) = (syn::Ident::new("_", self.first), syn::Ident::new("_", self.last));
        Error::new_spanned(quote!(#first #last), message)
    }
}

impl Scope {
    /// A method call that gives a number or a sequence.
    pub fn method(&self, call: &ExprMethodCall) -> syn::Result<Term> {
        let site = Site::of_call(call);
        let Some(method) = Method::find(&call.method) else {
            return match (bare(&call.receiver), call.args.first()) {
                (Expr::Range(range), Some(step)) if call.method == "step_by" && call.args.len() == 1 => {
                    self.range(site, range, Some(step))
                }
                (receiver, _) if self.mentions_sequence(receiver) => Err(Method::unknown(&call.method)),
                _ => Ok(Term::number(to_i64(&self.root, call))),
            };
        };
        let (code, len) = self.call(method, site, &call.receiver, &call.args)?;
        let name = method.name;
        match method.output {
            Output::Sequence(_) => Ok(Term::sequence(code, len)),
            Output::Number => Ok(Term::number(code)),
            Output::Count => Ok(Term::number(quote!((#code as ::core::primitive::i64)))),
            Output::Pair => Err(site.error(format!("`{name}` gives two sequences: name both, or add `.0` or `.1`"))),
            Output::Bool => Err(site.error(format!("`{name}` gives a `bool`: define it as `const NAME: bool`"))),
            Output::Optional => {
                Err(site.error(format!("`{name}` gives an `Option`: define it as `const NAME: Option<..>`")))
            }
        }
    }

    /// The code of any method call, and the length of its result if that is a sequence and the syntax shows it.
    pub fn call(
        &self,
        method: &Method,
        site: Site,
        receiver: &Expr,
        arguments: &Arguments,
    ) -> syn::Result<(TokenStream, Option<usize>)> {
        let receiver = self.sequence(receiver)?;
        let several = method.inputs == [Input::Numbers] && arguments.len() > 1;
        if arguments.len() != method.inputs.len() && !several {
            return Err(site.error(format!("wrong number of arguments: expected `{}`", method.usage())));
        }

        let (mut codes, mut lens, mut function) = (vec![receiver.code], Vec::new(), None);
        for (input, argument) in method.inputs.iter().zip(arguments) {
            let (code, len) = match *input {
                Input::Numbers if several => (self.array(arguments)?, Some(arguments.len())),
                Input::Numbers | Input::Operand => {
                    let Term { code, shape } = self.operand(argument)?;
                    (code, if (*input, shape) == (Input::Numbers, Shape::Number) { Some(1) } else { shape.len() })
                }
                Input::List => self.list(argument).map(|list| (list.code, list.shape.len()))?,
                Input::Index => (self.index(argument)?, literal(argument)),
                Input::Number => (self.number(argument)?, None),
                Input::Function(signature) => {
                    function = Some((signature, argument));
                    continue;
                }
            };
            codes.push(code);
            lens.push(len);
        }

        let (length, finish) = match method.output {
            Output::Sequence(length) => (length, quote!(values)),
            Output::Bool => (Length::Unknown, quote!(verdict)),
            Output::Optional => (Length::Unknown, quote!(index)),
            _ => (Length::Unknown, quote!(total)),
        };
        let code = if let Some((signature, function)) = function {
            let start = site.call(self.private("Loop"), method.name, quote!(#(#codes),*));
            let finished = self.drive(&start, signature, function)?;
            quote!(#finished.#finish())
        } else {
            let borrow = (!matches!(method.output, Output::Sequence(_))).then(|| quote_spanned!(site.first=> &));
            site.call(self.public("Values"), method.name, quote!(#borrow #(#codes),*))
        };
        Ok((code, length.given(receiver.shape.len(), lens.first().copied().flatten())))
    }

    /// `.split_at(n).0` or `.1`.
    pub fn half(&self, field: &ExprField) -> syn::Result<Term> {
        match (split_at(&field.base), &field.member) {
            (Some(call), Member::Unnamed(half)) if half.index < 2 => self.split(call, half.index == 0),
            (None, _) if !self.mentions_sequence(&field.base) => Ok(Term::number(to_i64(&self.root, field))),
            _ => Err(Error::new_spanned(&field.member, "expected a method call, or `.0` or `.1` after `split_at`")),
        }
    }

    pub fn split(&self, call: &ExprMethodCall, front: bool) -> syn::Result<Term> {
        if call.args.len() != 1 {
            return self.method(call);
        }
        let method = Method::named(if front { "take" } else { "skip" }).expect("both are in the table");
        let (code, len) = self.call(method, Site::of_call(call), &call.receiver, &call.args)?;
        Ok(Term::sequence(code, len))
    }

    /// `range(..)`, `repeat(..)` or `generate(..)`. Any other function is the user's own `const fn`.
    pub fn constructor(&self, call: &ExprCall) -> syn::Result<Term> {
        let Some((name, usage)) = constructor_name(call) else { return Ok(self.rust_value(call)) };
        let site = Site::of(call);
        match (name, call.args.iter().collect::<Vec<_>>().as_slice()) {
            ("range", [start, end]) => self.steps(site, start, end, None),
            ("range", [start, end, step]) => self.steps(site, start, end, Some(step)),
            ("repeat", [value, len]) => self.repeat(site, value, len),
            ("generate", [len, function]) => {
                let start = site.call(self.private("Loop"), "generate", self.index(len)?);
                let finished = self.drive(&start, Signature::Unary, function)?;
                Ok(Term::sequence(quote!(#finished.values()), literal(len)))
            }
            _ => Err(site.error(format!("wrong number of arguments: expected `{name}({usage})`"))),
        }
    }

    pub fn repeat(&self, site: Site, value: &Expr, len: &Expr) -> syn::Result<Term> {
        let (value, count) = (self.number(value)?, self.index(len)?);
        Ok(Term::sequence(site.call(self.public("Values"), "repeat", quote!(#value, #count)), literal(len)))
    }

    pub fn range(&self, site: Site, range: &ExprRange, step: Option<&Expr>) -> syn::Result<Term> {
        let (Some(start), Some(end)) = (&range.start, &range.end) else {
            return Err(Error::new_spanned(range, "a range needs both ends, as in `0..4`"));
        };
        if let RangeLimits::HalfOpen(_) = range.limits {
            return self.steps(site, start, end, step);
        }
        let (start, end, step) = (self.number(start)?, self.number(end)?, self.step(step)?);
        Ok(Term::sequence(site.call(self.private("Convert"), "closed_range", quote!(#start, #end, #step)), None))
    }

    fn steps(&self, site: Site, start: &Expr, end: &Expr, step: Option<&Expr>) -> syn::Result<Term> {
        let len = match (literal(start), literal(end), step.map_or(Some(1), literal)) {
            (Some(start), Some(end), Some(step @ 1..)) => Some((start..end).step_by(step).len()),
            _ => None,
        };
        let (start, end, step) = (self.number(start)?, self.number(end)?, self.step(step)?);
        Ok(Term::sequence(site.call(self.public("Values"), "range", quote!(#start, #end, #step)), len))
    }

    fn step(&self, step: Option<&Expr>) -> syn::Result<TokenStream> {
        step.map_or(Ok(quote!(1)), |step| self.number(step))
    }
}

/// The name and the parameters of the constructor that this calls.
pub fn constructor_name(call: &ExprCall) -> Option<(&'static str, &'static str)> {
    let Expr::Path(function) = bare(&call.func) else { return None };
    let constructors = [("range", "start, end, step"), ("repeat", "value, len"), ("generate", "len, |i| ..")];
    constructors.into_iter().find(|(name, _)| function.path.is_ident(name))
}

pub fn split_at(expression: &Expr) -> Option<&ExprMethodCall> {
    match bare(expression) {
        Expr::MethodCall(call) if call.method == "split_at" => Some(call),
        _ => None,
    }
}
