//! Writes a layout's steps as statements, for the compiler or for run time.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{Expr, ExprUnary, UnOp};

use super::syntax::{At, Axis, Layout, List, Part, Position, Source, Step, Stop};
use crate::emit::{Root, Site, keep_grouping, to_i64};

/// When the statements run.
#[derive(Clone, Copy)]
pub enum Phase<'a> {
    /// In the compiler, where `self` and these generic parameters are unknown.
    Compile {
        unknown: &'a [Ident],
    },
    Run,
}

pub struct Writer<'a> {
    root: &'a Root,
    phase: Phase<'a>,
    /// What `Self` stands for.
    owner: &'a TokenStream,
    pub statements: TokenStream,
    /// How many entries the steps so far take in the outline's trace.
    traced: usize,
    pub reads_self: bool,
    /// Whether the axes themselves depend on something unknown, so that the steps cannot be followed.
    pub is_lost: bool,
}

/// The variable that holds the `ConstLayoutBuilder` in const evaluation, and the `LayoutBuilder` at run time.
pub fn state() -> Ident {
    Ident::new("state", Span::mixed_site())
}

pub fn mentions(tokens: TokenStream, is_wanted: &impl Fn(&Ident) -> bool) -> bool {
    tokens.into_iter().any(|tree| match tree {
        TokenTree::Ident(ident) => is_wanted(&ident),
        TokenTree::Group(group) => mentions(group.stream(), is_wanted),
        _ => false,
    })
}

/// Whether `self` appears as a value, and not as the start of a path.
fn reads_self(tokens: TokenStream) -> bool {
    let mut trees = tokens.into_iter().peekable();
    while let Some(tree) = trees.next() {
        let starts_path = matches!(trees.peek(), Some(TokenTree::Punct(punct)) if punct.as_char() == ':');
        match tree {
            TokenTree::Ident(ident) if ident == "self" && !starts_path => return true,
            TokenTree::Group(group) if reads_self(group.stream()) => return true,
            _ => {}
        }
    }
    false
}

impl<'a> Writer<'a> {
    pub fn write(root: &'a Root, phase: Phase<'a>, owner: &'a TokenStream, layout: &Layout) -> Self {
        let statements = TokenStream::new();
        let mut writer = Self { root, phase, owner, statements, traced: 0, reads_self: false, is_lost: false };
        writer.source(layout);
        layout.steps.iter().for_each(|step| writer.step(step));
        writer
    }

    fn is_unknown(&self, tokens: &impl ToTokens) -> bool {
        let Phase::Compile { unknown: unknown @ [_, ..] } = self.phase else { return false };
        mentions(tokens.to_token_stream(), &|ident| ident == "Self" || unknown.contains(ident))
    }

    /// Makes `self` the generated method's own, whatever macro wrote it, and makes `Self` work outside the impl.
    fn adopt(&self, tokens: TokenStream) -> TokenStream {
        let adopt = |tree| match tree {
            TokenTree::Ident(ident) if ident == "self" => {
                Ident::new("self", Span::call_site().located_at(ident.span())).into_token_stream()
            }
            TokenTree::Ident(ident) if ident == "Self" => self.owner.clone(),
            TokenTree::Group(group) => {
                let mut adopted = Group::new(group.delimiter(), self.adopt(group.stream()));
                adopted.set_span(group.span());
                adopted.into_token_stream()
            }
            other => other.into(),
        };
        tokens.into_iter().flat_map(adopt).collect()
    }

    fn number(&mut self, expression: &Expr) -> TokenStream {
        let tokens = expression.to_token_stream();
        if let Expr::Lit(_) = expression {
            return to_i64(self.root, &tokens);
        }
        let is_run_time = reads_self(tokens.clone());
        self.reads_self |= is_run_time;
        match self.phase {
            Phase::Run if is_run_time => {
                let (root, what) = (self.root, format!("`{tokens}`"));
                let convert = quote!(#root::seq::__private::Convert);
                // The minus comes after the cast, so that it suits an unsigned field too.
                let (sign, tokens) = match expression {
                    Expr::Unary(ExprUnary { op: minus @ UnOp::Neg(_), expr, .. }) => {
                        (Some(minus), expr.to_token_stream())
                    }
                    _ => (None, tokens),
                };
                let integer = Site::of(&tokens).call(convert, "integer", keep_grouping(self.adopt(tokens)));
                quote!(__seqpack::narrow(#sign(#integer as ::core::primitive::i128), #what)?)
            }
            _ if is_run_time || self.is_unknown(&tokens) => quote!(__seqpack::DYNAMIC),
            _ => to_i64(self.root, &self.adopt(tokens)),
        }
    }

    /// A type or constant that decides which axes there are.
    fn structural(&mut self, tokens: &impl ToTokens) -> TokenStream {
        self.is_lost |= self.is_unknown(tokens);
        self.adopt(tokens.to_token_stream())
    }

    fn list<T>(&mut self, list: &List<T>, mut write: impl FnMut(&mut Self, &T) -> TokenStream) -> TokenStream {
        match list {
            List::Written(items) => {
                let items = items.iter().map(|item| write(self, item));
                quote!(&[#(#items),*])
            }
            List::Sequence(sequence) => {
                let (root, sequence) = (self.root, self.structural(sequence));
                quote!(<#sequence as #root::Sequence>::VALUES.as_slice())
            }
        }
    }

    fn extent(&mut self, part: &Part) -> TokenStream {
        part.extent.as_ref().map_or(quote!(0), |extent| self.number(extent))
    }

    fn position(&mut self, position: &Position) -> TokenStream {
        let (variant, distance) = match position {
            Position::Start(distance) => (quote!(Start), self.number(distance)),
            Position::End(distance) => (quote!(End), self.number(distance)),
        };
        quote!(__seqpack::Position::#variant(#distance))
    }

    fn is_compiling(&self) -> bool {
        matches!(self.phase, Phase::Compile { .. })
    }

    fn next_trace(&mut self) -> usize {
        self.traced += 1;
        self.traced - 1
    }

    /// Looks an axis up, and returns the variable that holds it.
    fn axis(&mut self, axis: &Axis) -> Ident {
        let (root, nth) = (self.root, self.next_trace());
        let variable = format_ident!("axis{nth}", span = Span::mixed_site());
        let found = match axis {
            Axis::Named(name) if self.is_compiling() => {
                self.call_const_builder(Site::of(name), "named", name.to_string())
            }
            Axis::Numbered(number) if self.is_compiling() => {
                let tokens = self.structural(number);
                self.call_const_builder(Site::of(number), "numbered", to_i64(root, &tokens))
            }
            _ => {
                let name = if let Axis::Named(name) = axis { name.to_string() } else { String::new() };
                quote!(<Self as #root::Layout>::OUTLINE.traced(#nth, #name))
            }
        };
        self.statements.extend(quote!(let #variable = #found;));
        variable
    }

    fn call_const_builder(&self, site: Site, function: &str, arguments: impl ToTokens) -> TokenStream {
        let state = state();
        site.call(quote!(__ConstBuilder), function, quote!(&mut #state, #arguments))
    }

    /// A call that only the compiler makes.
    fn trace(&mut self, site: Site, function: &str, arguments: TokenStream) {
        if self.is_compiling() {
            let call = self.call_const_builder(site, function, arguments);
            self.statements.extend(quote!(#call;));
        }
    }

    fn name(&mut self, name: Option<&Ident>, position: impl ToTokens) {
        if let Some(name) = name {
            let text = name.to_string();
            self.trace(Site::of(name), "name", quote!(#position, #text));
        }
    }

    fn name_last(&mut self, name: Option<&Ident>) {
        if let Some(name) = name {
            self.trace(Site::of(name), "name_last", name.to_string().into_token_stream());
        }
    }

    fn name_all(&mut self, parts: &List<Part>) {
        if let List::Written(parts) = parts {
            parts.iter().enumerate().for_each(|(position, part)| self.name(part.name.as_ref(), position));
        }
    }

    /// Calls a step of the builder.
    fn call(&mut self, site: Site, function: &str, arguments: TokenStream) {
        let (state, function) = (state(), Ident::new(function, Span::call_site()));
        if self.is_compiling() {
            let call = site.call(
                quote!(__ConstBuilder),
                "step",
                quote!(__Builder::#function(&mut #state.builder, #arguments)),
            );
            self.statements.extend(quote!(#call;));
        } else {
            self.statements.extend(quote!(__Builder::#function(&mut #state, #arguments)?;));
        }
    }

    /// Calls a step that takes an axis and some numbers.
    fn call_on(&mut self, site: Site, function: &str, axis: &Axis, numbers: &[&Expr]) {
        let axis = self.axis(axis);
        let numbers: Vec<_> = numbers.iter().map(|number| self.number(number)).collect();
        self.call(site, function, quote!(#axis, #(#numbers),*));
    }

    fn source(&mut self, layout: &Layout) {
        let (root, state, site) = (self.root, state(), layout.source.site);
        match &layout.source.item {
            Source::Shape(shape) => {
                let extents = self.list(shape, Self::extent);
                self.call(site, "shape", extents);
                self.name_all(shape);
            }
            Source::Of(parent, field) if self.is_compiling() => {
                let (name, parent) = (parent.to_token_stream().to_string(), self.structural(parent));
                let rank = option(match layout.steps.first() {
                    Some(At { item: Step::Names(names), .. }) => Some(names.len()),
                    _ => None,
                });
                let is_held = field.is_some();
                self.trace(site, "of", quote!(<#parent as #root::Layout>::OUTLINE, #name, #is_held, #rank));
            }
            Source::Of(parent, field) => {
                // If `parent` is no layout, this repeats the outline's error, which the compiler prints only once, and
                // suppresses the call's, which has the same span.
                self.statements.extend(quote!(let _ = <#parent as #root::Layout>::OUTLINE;));
                self.statements.extend(match field {
                    Some(field) => quote!(#state.of::<#parent>(&self.#field)?;),
                    None => quote!(#state.of_static::<#parent>();),
                });
            }
        }
    }

    fn step(&mut self, &At { site, ref item }: &At<Step>) {
        match item {
            Step::Names(names) => {
                self.call(site, "rename", names.len().into_token_stream());
                names.iter().enumerate().for_each(|(position, name)| self.name(name.as_ref(), position));
            }
            Step::PitchTo(axis, multiple) => self.call_on(site, "pitch_to", axis, &[multiple]),
            Step::Dense { column_major } => self.call(site, "dense", quote!(#column_major)),
            Step::Strides(strides) => {
                let strides = self.list(strides, Self::number);
                self.call(site, "strides", strides);
            }
            Step::Offset(offset) => {
                let offset = self.number(offset);
                self.call(site, "offset", offset);
            }
            Step::Check => self.call(site, "check", TokenStream::new()),
            Step::Permute(order) => {
                let order = self.list(order, |writer, axis| {
                    let axis = writer.axis(axis);
                    quote!(#axis.number as _)
                });
                self.call(site, "permute", order);
            }
            Step::Slice(axis, slice) => {
                let (axis, start, step) = (self.axis(axis), self.position(&slice.start), self.number(&slice.step));
                let (variant, stop) = match &slice.stop {
                    Stop::Before(end) => (quote!(Before), self.position(end)),
                    Stop::After(end) => (quote!(After), self.position(end)),
                    Stop::Length(length) => (quote!(Length), self.number(length)),
                };
                self.call(site, "slice", quote!(#axis, #start, __seqpack::Stop::#variant(#stop), #step));
            }
            Step::Select(axis, index) => {
                let (axis, index) = (self.axis(axis), self.position(index));
                self.call(site, "select", quote!(#axis, #index));
            }
            Step::Flip(axis) => self.call_on(site, "flip", axis, &[]),
            Step::Split(axis, parts) => {
                let (axis, inferred) = (self.axis(axis), inferred(parts));
                let extents: Vec<_> = parts.iter().map(|part| self.extent(part)).collect();
                self.call(site, "split", quote!(#axis, &[#(#extents),*], #inferred));
                for (nth, part) in parts.iter().enumerate() {
                    self.name(part.name.as_ref(), quote!(#axis.number + #nth));
                }
            }
            Step::Merge(name, axes) => {
                let axes: Vec<_> = axes.iter().map(|axis| self.axis(axis)).collect();
                self.call(site, "merge", quote!(&[#(#axes),*]));
                let first = &axes[0];
                self.name(name.as_ref(), quote!(#first.number));
            }
            Step::Reshape(shape) => {
                let inferred = inferred(if let List::Written(parts) = shape { parts } else { &[] });
                let extents = self.list(shape, Self::extent);
                self.call(site, "reshape", quote!(#extents, #inferred));
                self.name_all(shape);
            }
            Step::Broadcast(axis, extent) => self.call_on(site, "broadcast", axis, &[extent]),
            Step::Insert(name, position) => {
                let position = to_i64(self.root, &self.structural(position));
                self.call(site, "insert", position.clone());
                self.name(name.as_ref(), quote!((#position) as _));
            }
            Step::Squeeze(axis) => self.call_on(site, "squeeze", axis, &[]),
            Step::Window(axis, window) => {
                self.call_on(site, "window", axis, &[&window.size, &window.step, &window.dilation]);
                self.name_last(window.name.as_ref());
            }
            Step::Diagonal(name, a, b) => {
                let (a, b) = (self.axis(a), self.axis(b));
                self.call(site, "diagonal", quote!(#a, #b));
                self.name_last(name.as_ref());
            }
            Step::Rearrange(pattern, sizes) => {
                let (root, nth) = (self.root, self.next_trace());
                let names = sizes.iter().map(|(name, _)| name.to_string());
                let text = quote!(#pattern, &[#(#names),*]);
                let sizes: Vec<_> = sizes.iter().map(|(_, size)| self.number(size)).collect();
                if self.is_compiling() {
                    self.trace(site, "rearrange", quote!(#text, &[#(#sizes),*]));
                } else {
                    let pattern =
                        quote!(const { &__ConstBuilder::pattern(<Self as #root::Layout>::OUTLINE, #nth, #text) });
                    self.call(site, "rearrange", quote!(#pattern, &[#(#sizes),*]));
                }
            }
            Step::Pad(axis, amounts) => self.call_on(site, "pad", axis, &amounts.each_ref()),
            Step::PadTo(axis, multiple) => self.call_on(site, "pad_to", axis, &[multiple]),
        }
    }
}

fn inferred(parts: &[Part]) -> TokenStream {
    option(parts.iter().position(|part| part.extent.is_none()))
}

fn option(value: Option<usize>) -> TokenStream {
    match value {
        Some(value) => quote!(::core::option::Option::Some(#value)),
        None => quote!(::core::option::Option::None),
    }
}
