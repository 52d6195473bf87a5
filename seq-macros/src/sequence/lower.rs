//! Turns an expression into calls on `Values`, by the place where it stands.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::Parse;
use syn::punctuated::Punctuated;
use syn::{BinOp, Error, Expr, ExprBinary, ExprMacro, Lit, Stmt, Token, UnOp};

use super::methods::{Method, Output};
use super::plain::as_const_parameter;
use super::scope::Scope;
use super::syntax::{bare, literal};
use crate::emit::{Site, is_untyped, to_i64};

/// What the syntax tells about a term.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// An `i64`.
    Number,
    /// A `Values`, and its length if the syntax shows it.
    Sequence(Option<usize>),
    /// An `Either`: the compiler will find out which.
    Either,
}

impl Shape {
    pub fn len(self) -> Option<usize> {
        if let Self::Sequence(len) = self { len } else { None }
    }
}

pub struct Term {
    pub code: TokenStream,
    pub shape: Shape,
}

impl Term {
    pub fn number(code: TokenStream) -> Self {
        Self { code, shape: Shape::Number }
    }

    pub fn sequence(code: TokenStream, len: Option<usize>) -> Self {
        Self { code, shape: Shape::Sequence(len) }
    }

    pub fn either(code: TokenStream) -> Self {
        Self { code, shape: Shape::Either }
    }
}

impl Scope {
    /// Where a sequence must stand.
    pub fn sequence(&self, expression: &Expr) -> syn::Result<Term> {
        match bare(expression) {
            Expr::Path(path) => Ok(self.named_sequence(path)),
            Expr::MethodCall(call) if Method::find(&call.method).is_none() && call.method != "step_by" => {
                self.sequence(&call.receiver).and(Err(Method::unknown(&call.method)))
            }
            _ => self.as_sequence(self.operand(expression)?, expression),
        }
    }

    fn as_sequence(&self, term: Term, source: &Expr) -> syn::Result<Term> {
        match term.shape {
            Shape::Sequence(_) => Ok(term),
            Shape::Either => {
                Ok(Term::sequence(Site::of(source).call(self.private("Either"), "into_values", term.code), None))
            }
            Shape::Number => {
                Err(Error::new_spanned(source, "expected a sequence: a list such as `[2, 0, 1]`, or a sequence's name"))
            }
        }
    }

    /// The right side of `type Name`: a sequence, unless it is surely a number.
    pub fn definition(&self, expression: &Expr) -> syn::Result<Term> {
        match bare(expression) {
            Expr::Path(_) => self.sequence(expression),
            Expr::MethodCall(call) if Method::find(&call.method).is_none() => self.sequence(expression),
            _ => match self.operand(expression)? {
                number @ Term { shape: Shape::Number, .. } => Ok(number),
                other => self.as_sequence(other, expression),
            },
        }
    }

    /// Where a method takes a list. An array goes as it is, which spares the compiler a copy.
    pub fn list(&self, expression: &Expr) -> syn::Result<Term> {
        match bare(expression) {
            Expr::Array(array) => Ok(Term::sequence(self.array(&array.elems)?, Some(array.elems.len()))),
            _ => self.sequence(expression),
        }
    }

    pub fn array(&self, numbers: &Punctuated<Expr, Token![,]>) -> syn::Result<TokenStream> {
        let numbers = numbers.iter().map(|number| self.number(number)).collect::<syn::Result<Vec<_>>>()?;
        Ok(quote!([#(#numbers),*]))
    }

    /// Where a number or a sequence may stand.
    pub fn operand(&self, expression: &Expr) -> syn::Result<Term> {
        let expression = bare(expression);
        Ok(match expression {
            Expr::Path(path) => self.named_operand(path),
            Expr::Array(array) => {
                let site = Site { first: array.bracket_token.span.join(), last: array.bracket_token.span.join() };
                self.values(site, &self.array(&array.elems)?, array.elems.len())
            }
            Expr::Macro(call) => self.type_macro(call)?,
            Expr::Repeat(list) => self.repeat(Site::of(list), &list.expr, &list.len)?,
            Expr::Range(range) => self.range(Site::of(range), range, None)?,
            Expr::Call(call) => self.constructor(call)?,
            Expr::MethodCall(call) => self.method(call)?,
            Expr::Field(field) => self.half(field)?,
            Expr::Index(index) if self.mentions_sequence(expression) => {
                return Err(Error::new(index.bracket_token.span.join(), "read a sequence's value with `.at(index)`"));
            }
            Expr::Block(_) if is_untyped(expression) => Term::number(to_i64(&self.root, expression)),
            Expr::Block(block) => match block.block.stmts.as_slice() {
                [only @ Stmt::Expr(_, None)] => self.rust_value(only),
                _ => self.rust_value(block),
            },
            Expr::Binary(binary) if operator(binary).is_some() => {
                self.arithmetic(binary, self.operand(&binary.left)?, self.operand(&binary.right)?)
            }
            Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) && literal(&unary.expr).is_none() => {
                self.apply(Site::of(unary), "Sub", Term::number(quote!(0)), self.operand(&unary.expr)?)
            }
            Expr::Reference(reference) => self.operand(&reference.expr)?,
            Expr::Closure(_) | Expr::Tuple(_) => {
                return Err(Error::new_spanned(expression, "expected a number, or a list such as `[2, 0, 1]`"));
            }
            _ => Term::number(self.number(expression)?),
        })
    }

    /// Where a number must stand. Whatever mentions no sequence is ordinary Rust.
    pub fn number(&self, expression: &Expr) -> syn::Result<TokenStream> {
        let term = match bare(expression) {
            Expr::Lit(number) if !matches!(number.lit, Lit::Int(_)) => {
                return Err(Error::new_spanned(number, "expected an integer"));
            }
            Expr::Path(path) => return Ok(self.named_number(path)),
            other if !self.mentions_sequence(other) => return Ok(to_i64(&self.root, other)),
            Expr::Binary(binary) => {
                let (left, right) = (self.number(&binary.left)?, self.number(&binary.right)?);
                self.arithmetic(binary, Term::number(left), Term::number(right))
            }
            other => self.operand(other)?,
        };
        match term.shape {
            Shape::Number => Ok(term.code),
            Shape::Either => Ok(Site::of(expression).call(self.private("Either"), "into_number", term.code)),
            Shape::Sequence(_) => Err(Error::new_spanned(expression, "expected a number, found a sequence")),
        }
    }

    /// Where an index or a length must stand: a `usize`.
    pub fn index(&self, expression: &Expr) -> syn::Result<TokenStream> {
        Ok(match literal(expression) {
            Some(index) => Literal::usize_unsuffixed(index).into_token_stream(),
            None => Site::of(expression).call(self.private("Convert"), "to_usize", self.number(expression)?),
        })
    }

    /// The right side of `const NAME: bool` and the like.
    pub fn answer(&self, expression: &Expr) -> syn::Result<TokenStream> {
        use BinOp::{And, Ge, Gt, Le, Lt, Or};
        match bare(expression) {
            Expr::MethodCall(call) => match Method::find(&call.method) {
                Some(method) if matches!(method.output, Output::Bool | Output::Optional) => {
                    Ok(self.call(method, Site::of_call(call), &call.receiver, &call.args)?.0)
                }
                Some(_) => self.number(expression),
                None => self.sequence(expression).map(|term| term.code),
            },
            Expr::Unary(unary) if matches!(unary.op, UnOp::Not(_)) => {
                let answer = self.answer(&unary.expr)?;
                Ok(quote!(!#answer))
            }
            Expr::Binary(binary) if matches!(binary.op, BinOp::Eq(_) | BinOp::Ne(_)) => {
                let (left, right) = (self.operand(&binary.left)?.code, self.operand(&binary.right)?.code);
                let (values, not) = (self.public("Values"), matches!(binary.op, BinOp::Ne(_)).then(|| quote!(!)));
                Ok(quote!(#not #values::EMPTY.concat(#left).equals(#right)))
            }
            Expr::Binary(ExprBinary { left, op: op @ (Lt(_) | Le(_) | Gt(_) | Ge(_)), right, .. }) => {
                let (left, right) = (self.number(left)?, self.number(right)?);
                Ok(quote!(((#left) #op (#right))))
            }
            Expr::Binary(ExprBinary { left, op: op @ (And(_) | Or(_)), right, .. }) => {
                let (left, right) = (self.answer(left)?, self.answer(right)?);
                Ok(quote!((#left #op #right)))
            }
            _ => self.number(expression),
        }
    }

    pub fn mentions_sequence(&self, expression: &Expr) -> bool {
        match bare(expression) {
            Expr::Array(_) | Expr::Repeat(_) | Expr::Range(_) => true,
            Expr::Macro(call) => is_macro(call, "seq") || is_macro(call, "tarr"),
            Expr::Path(path) => self.is_type(path),
            Expr::Index(index) => matches!(bare(&index.expr), Expr::Path(path) if self.is_type(path)),
            Expr::Call(call) => super::calls::constructor_name(call).is_some(),
            Expr::MethodCall(call) => Method::find(&call.method).is_some() || self.mentions_sequence(&call.receiver),
            Expr::Unary(unary) => matches!(unary.op, UnOp::Neg(_)) && self.mentions_sequence(&unary.expr),
            Expr::Binary(binary) if operator(binary).is_some() => {
                self.mentions_sequence(&binary.left) || self.mentions_sequence(&binary.right)
            }
            _ => false,
        }
    }

    fn values(&self, site: Site, array: &TokenStream, len: usize) -> Term {
        Term::sequence(site.call(self.private("Convert"), "to_values", array), Some(len))
    }

    /// `seq![..]` is read here, so that its length is known and its mistakes show at once.
    fn type_macro(&self, call: &ExprMacro) -> syn::Result<Term> {
        if !is_macro(call, "seq") {
            return Ok(Term::sequence(self.type_values(call), None));
        }
        let numbers = call
            .mac
            .parse_body_with(|input: syn::parse::ParseStream| input.parse_terminated(Expr::parse, Token![,]))?;
        let numbers = numbers.iter().map(|number| match as_const_parameter(number) {
            Some(name) => to_i64(&self.root, name),
            None => to_i64(&self.root, bare(number)),
        });
        let (len, path) = (numbers.len(), &call.mac.path);
        let Term { code, shape } = self.values(Site::of(call), &quote!([#(#numbers),*]), len);
        // Naming the macro keeps its import in use.
        Ok(Term { code: quote!({ let _: #path![]; #code }), shape })
    }

    fn arithmetic(&self, binary: &ExprBinary, left: Term, right: Term) -> Term {
        self.apply(Site::of(binary), operator(binary).expect("the caller matched an operator"), left, right)
    }

    fn apply(&self, site: Site, operator: &str, left: Term, right: Term) -> Term {
        let (owner, operator) = (self.private("Operator"), syn::Ident::new(operator, site.first));
        let (left_code, right_code) = (left.code, right.code);
        let either =
            site.call(&owner, "apply", quote_spanned!(site.first=> #owner::#operator, #left_code, #right_code));
        match (left.shape, right.shape) {
            (Shape::Number, Shape::Number) => Term::number(site.call(self.private("Either"), "into_number", either)),
            (Shape::Sequence(_), _) | (_, Shape::Sequence(_)) => {
                let len = left.shape.len().or(right.shape.len());
                Term::sequence(site.call(self.private("Either"), "into_values", either), len)
            }
            _ => Term::either(either),
        }
    }
}

fn is_macro(call: &ExprMacro, name: &str) -> bool {
    call.mac.path.segments.last().is_some_and(|last| last.ident == name)
}

fn operator(binary: &ExprBinary) -> Option<&'static str> {
    Some(match binary.op {
        BinOp::Add(_) => "Add",
        BinOp::Sub(_) => "Sub",
        BinOp::Mul(_) => "Mul",
        BinOp::Div(_) => "Div",
        BinOp::Rem(_) => "Rem",
        _ => return None,
    })
}
