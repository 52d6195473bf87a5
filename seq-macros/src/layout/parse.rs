//! Parses the `#[layout(..)]` attributes into a source and its steps.

use std::cmp::Reverse;

use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Data, DeriveInput, Error, Expr, ExprLit, Fields, Ident, Lit, Member, Path, Result, Token, Type, token};

use super::arguments::{
    axes, check_distinct, dimension, in_parentheses, key, list, located, name, named_axes, padding, parts, separated,
};
use super::syntax::{At, Axis, Layout, List, Source, Step};
use crate::emit::{Root, Site, suggestion};

/// Each setting and step, as it might be written.
const EXAMPLES: &[&str] = &[
    "shape(h = 4, w = 6)",
    "of = Grid",
    "crate = my_seqpack",
    "names(h, w)",
    "row_major",
    "column_major",
    "strides(6, 1)",
    "offset = 3",
    "pitch_to(h = 256)",
    "permute(w, h)",
    "slice(h = 2..-2, w = ..;2)",
    "select(h = 0)",
    "flip(w)",
    "split(c = (block, c = 32))",
    "merge(h, w)",
    "reshape(8, _)",
    "broadcast(b = 8)",
    "insert(b = 0)",
    "squeeze(b)",
    "window(h = 3)",
    "diagonal(h, w)",
    "rearrange(\"(h p) w -> h (w p)\", p = 2)",
    "pad(h = 1, w = (0, 2))",
    "pad_to(c = 32)",
];

/// What NumPy, PyTorch and einops call some of them.
const SYNONYMS: &[(&str, &str)] = &[
    ("transpose", "permute"),
    ("swapaxes", "permute"),
    ("moveaxis", "permute"),
    ("narrow", "slice"),
    ("crop", "slice"),
    ("index", "select"),
    ("reverse", "flip"),
    ("unflatten", "split"),
    ("flatten", "merge"),
    ("view", "reshape"),
    ("expand", "broadcast"),
    ("repeat", "broadcast"),
    ("unsqueeze", "insert"),
    ("expand_dims", "insert"),
    ("unfold", "window"),
    ("sliding_window_view", "window"),
];

fn word_of(example: &str) -> &str {
    example.split(['(', ' ']).next().unwrap_or(example)
}

/// Sets `root` as soon as it is read, so that an error's stub can use it.
pub fn layout(input: &DeriveInput, root: &mut Root) -> Result<Layout> {
    let Data::Struct(data) = &input.data else {
        return Err(Error::new(input.ident.span(), "only a struct can derive `Layout`"));
    };
    let mut reader = Reader { fields: &data.fields, root, source: None, order: None, settings: vec![], steps: vec![] };
    for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("layout")) {
        attribute.parse_args_with(|input: ParseStream| separated(input, |input| reader.item(input)))?;
    }

    let Reader { source, order, settings: mut steps, steps: rest, .. } = reader;
    let source = source.ok_or_else(|| {
        Error::new(input.ident.span(), "say what the layout is: `#[layout(shape(..))]` or `#[layout(of = ..)]`")
    })?;
    if let Source::Shape(_) = source.item {
        let order = order.unwrap_or(At { site: source.site, item: Step::Dense { column_major: false } });
        let site = order.site;
        let is_explicit = matches!(order.item, Step::Strides(_));
        if is_explicit && steps.iter().any(|setting| matches!(setting.item, Step::PitchTo(..))) {
            return Err(Error::new(site.first, "`strides` leaves nothing for `pitch_to` to decide"));
        }
        // Names come first, for `pitch_to` to use.
        steps.sort_by_key(|setting| Reverse(matches!(setting.item, Step::Names(_))));
        let offset = steps.iter().find(|setting| matches!(setting.item, Step::Offset(_))).map(|offset| offset.site);
        steps.push(order);
        if is_explicit || offset.is_some() {
            steps.push(At { site: offset.unwrap_or(site), item: Step::Check });
        }
    }
    steps.extend(rest);
    Ok(Layout { source, steps })
}

struct Reader<'a> {
    fields: &'a Fields,
    root: &'a mut Root,
    source: Option<At<Source>>,
    /// How the shape gets its strides.
    order: Option<At<Step>>,
    settings: Vec<At<Step>>,
    steps: Vec<At<Step>>,
}

impl Reader<'_> {
    fn item(&mut self, input: ParseStream) -> Result<()> {
        let word = input.fork().call(Ident::parse_any)?;
        let text = word.to_string();
        let Some(example) = EXAMPLES.iter().find(|example| word_of(example) == text) else {
            let words = || EXAMPLES.iter().map(|example| word_of(example));
            let hint = suggestion(&text, words(), SYNONYMS);
            let hint = hint.unwrap_or_else(|| format!("; there are {}", Vec::from_iter(words()).join(", ")));
            return Err(Error::new(word.span(), format!("`{text}` is not a step or a setting{hint}")));
        };
        // A bare "expected `=`" does not say what the whole should look like.
        self.known_item(&word, input).map_err(|error| match error.to_string() {
            message if message.contains("expected") && !message.contains([':', ';']) => {
                Error::new(error.span(), format!("{message}; an example is `{example}`"))
            }
            _ => error,
        })
    }

    fn known_item(&mut self, word: &Ident, input: ParseStream) -> Result<()> {
        let text = word.to_string();
        let refuse = |problem: &str| Err(Error::new(word.span(), format!("`{text}` {problem}")));
        match text.as_str() {
            "crate" => {
                input.call(Ident::parse_any)?;
                input.parse::<Token![=]>()?;
                *self.root = Root(input.parse::<Path>()?.into_token_stream());
            }
            "shape" | "of" if self.source.is_some() => return refuse("comes too late: the layout already has a start"),
            "shape" => self.source = Some(whole(input, |input| Ok(Source::Shape(or_sequence(input, dimensions)?)))?),
            "of" => self.source = Some(whole(input, |input| self.parent(input))?),
            _ if self.source.is_none() => return refuse("must come after `shape` or `of`"),
            "row_major" | "column_major" | "strides" | "offset" | "pitch_to" => {
                if !self.steps.is_empty() || matches!(self.source, Some(At { item: Source::Of(..), .. })) {
                    return refuse("describes a `shape`, and must follow it before any step");
                }
                let has_offset = self.settings.iter().any(|setting| matches!(setting.item, Step::Offset(_)));
                match text.as_str() {
                    "offset" if has_offset => return refuse("is given twice"),
                    "offset" | "pitch_to" => self.settings.extend(steps(&text, input)?),
                    _ if self.order.is_some() => return refuse("comes too late: the strides are already decided"),
                    _ => self.order = steps(&text, input)?.pop(),
                }
            }
            "names" if self.steps.is_empty() => self.settings.extend(steps(&text, input)?),
            _ => self.steps.extend(steps(&text, input)?),
        }
        Ok(())
    }

    /// `= Type`, or `= self.field`.
    fn parent(&self, input: ParseStream) -> Result<Source> {
        input.parse::<Token![=]>()?;
        let mut fields = self.fields.members().zip(self.fields).map(|(member, field)| (member, referent(&field.ty)));
        if input.peek(Token![self]) && input.peek2(Token![.]) {
            let (_, _, wanted): (Token![self], Token![.], Member) = (input.parse()?, input.parse()?, input.parse()?);
            let (_, parent) = fields
                .find(|(member, _)| *member == wanted)
                .ok_or_else(|| Error::new_spanned(&wanted, "this struct has no such field"))?;
            return Ok(Source::Of(Box::new(parent.clone()), Some(wanted)));
        }
        let parent: Type = input.parse()?;
        let text = parent.to_token_stream().to_string();
        let mut holders = fields.filter(|(_, field)| field.to_token_stream().to_string() == text);
        match (holders.next(), holders.next()) {
            (holder, None) => Ok(Source::Of(Box::new(parent), holder.map(|(member, _)| member))),
            _ => Err(Error::new_spanned(parent, "several fields have this type: choose one with `of = self.field`")),
        }
    }
}

fn referent(ty: &Type) -> &Type {
    if let Type::Reference(reference) = ty { referent(&reference.elem) } else { ty }
}

fn dimensions(input: ParseStream) -> Result<Vec<super::syntax::Part>> {
    list(input, dimension)
}

/// Skips a step's name, parses the rest, and blames all of it.
fn whole<T>(input: ParseStream, parse: impl FnOnce(ParseStream) -> Result<T>) -> Result<At<T>> {
    located(input, |input| input.call(Ident::parse_any).and_then(|_| parse(input)))
}

/// `= Sequence`, or a list.
fn or_sequence<T>(input: ParseStream, written: fn(ParseStream) -> Result<Vec<T>>) -> Result<List<T>> {
    match input.parse::<Option<Token![=]>>()? {
        Some(_) if input.peek(token::Bracket) || input.peek(token::Paren) => {
            Err(input.error("expected a type such as `seq![1, 0]`, or else a list in parentheses without the `=`"))
        }
        Some(_) => Ok(List::Sequence(input.parse()?)),
        None => Ok(List::Written(written(input)?)),
    }
}

/// One step of the attribute, as one [`Step`] for each axis that it treats on its own.
fn steps(word: &str, input: ParseStream) -> Result<Vec<At<Step>>> {
    fn value<T: Parse>(input: ParseStream) -> Result<T> {
        input.parse::<Token![=]>().and_then(|_| input.parse())
    }
    fn after_equals<T>(input: ParseStream, parse: fn(ParseStream) -> Result<T>) -> Result<T> {
        input.parse::<Token![=]>().and_then(|_| parse(input))
    }
    match word {
        "pitch_to" => each_axis(input, |axis, input| Ok(Step::PitchTo(axis, value(input)?))),
        "slice" => each_axis(input, |axis, input| Ok(Step::Slice(axis, value(input)?))),
        "select" => each_axis(input, |axis, input| Ok(Step::Select(axis, value(input)?))),
        "flip" => each_axis(input, |axis, _| Ok(Step::Flip(axis))),
        "split" => each_axis(input, |axis, input| Ok(Step::Split(axis, after_equals(input, parts)?))),
        "broadcast" => each_axis(input, |axis, input| Ok(Step::Broadcast(axis, value(input)?))),
        "squeeze" => each_axis(input, |axis, _| Ok(Step::Squeeze(axis))),
        "window" => each_axis(input, |axis, input| Ok(Step::Window(axis, value(input)?))),
        "pad" => each_axis(input, |axis, input| Ok(Step::Pad(axis, Box::new(after_equals(input, padding)?)))),
        "pad_to" => each_axis(input, |axis, input| Ok(Step::PadTo(axis, value(input)?))),
        "insert" => {
            input.call(Ident::parse_any)?;
            list(input, |input| located(input, |input| Ok(Step::Insert(key(input)?, input.parse()?))))
        }
        _ => Ok(vec![whole(input, |input| single_step(word, input))?]),
    }
}

fn single_step(word: &str, input: ParseStream) -> Result<Step> {
    let span = input.span();
    Ok(match word {
        "names" => Step::Names(list(input, name)?),
        "row_major" | "column_major" => Step::Dense { column_major: word == "column_major" },
        "strides" => Step::Strides(or_sequence(input, |input| list(input, Expr::parse))?),
        "offset" => Step::Offset(input.parse::<Token![=]>().and_then(|_| input.parse())?),
        "permute" => Step::Permute(or_sequence(input, |input| in_parentheses(input, axes))?),
        "reshape" => Step::Reshape(or_sequence(input, parts)?),
        "merge" => match named_axes(input)? {
            (_, axes) if axes.is_empty() => return Err(Error::new(span, "list the axes to merge")),
            (name, axes) => Step::Merge(name, axes),
        },
        "diagonal" => {
            let (name, axes) = named_axes(input)?;
            let [a, b] = axes.try_into().map_err(|_| Error::new(span, "a diagonal runs along two axes"))?;
            Step::Diagonal(name, a, b)
        }
        _ => in_parentheses(input, |input| {
            let pattern = input.parse()?;
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
            let sizes = separated(input, |input| match key(input)? {
                Some(name) => Ok((name, input.parse()?)),
                None => Err(input.error("expected a size such as `p = 14`")),
            })?;
            Ok(Step::Rearrange(pattern, sizes))
        })?,
    })
}

fn each_axis(input: ParseStream, parse: fn(Axis, ParseStream) -> Result<Step>) -> Result<Vec<At<Step>>> {
    input.call(Ident::parse_any)?;
    let mut steps = list(input, |input| {
        let axis: Axis = input.fork().parse()?;
        Ok((axis, located(input, |input| parse(input.parse()?, input))?))
    })?;
    check_distinct(steps.iter().map(|(axis, _)| axis))?;

    // Numbers mean the axes as they were before the step. Taking the highest first keeps that true.
    if steps.len() > 1 && matches!(steps[0].1.item, Step::Select(..) | Step::Squeeze(_) | Step::Split(..)) {
        let mut ranked = Vec::new();
        for (axis, step) in steps {
            let number = match &axis {
                Axis::Named(_) => None,
                Axis::Numbered(number) => match &**number {
                    Expr::Lit(ExprLit { lit: Lit::Int(number), .. }) => Some(number.base10_parse::<i64>()?),
                    _ => return Err(Error::new(Site::of(number).first, "give this axis a step of its own")),
                },
            };
            ranked.push((Reverse(number), (axis, step)));
        }
        ranked.sort_by_key(|(number, _)| *number);
        steps = ranked.into_iter().map(|(_, step)| step).collect();
    }
    Ok(steps.into_iter().map(|(_, step)| step).collect())
}
