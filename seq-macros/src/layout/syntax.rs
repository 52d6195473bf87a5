//! What a `#[layout(..)]` attribute says.

use syn::{Expr, Ident, LitStr, Member, Type};

use crate::emit::Site;

/// Something, and the tokens to blame if it is wrong.
pub struct At<T> {
    pub site: Site,
    pub item: T,
}

pub struct Layout {
    pub source: At<Source>,
    /// The settings of a shape come first, in the order in which they must be applied.
    pub steps: Vec<At<Step>>,
}

pub enum Source {
    Shape(List<Part>),
    /// Another layout, and the field that holds it, if one does.
    Of(Box<Type>, Option<Member>),
}

pub enum List<T> {
    Written(Vec<T>),
    Sequence(Box<Type>),
}

#[derive(Clone)]
pub enum Axis {
    Named(Ident),
    Numbered(Box<Expr>),
}

/// A new axis. Without an extent, that is inferred.
pub struct Part {
    pub name: Option<Ident>,
    pub extent: Option<Expr>,
}

pub enum Position {
    Start(Expr),
    End(Expr),
}

pub enum Stop {
    Before(Position),
    After(Position),
    Length(Expr),
}

pub struct Slice {
    pub start: Position,
    pub stop: Stop,
    pub step: Expr,
}

pub struct Window {
    pub name: Option<Ident>,
    pub size: Expr,
    pub step: Expr,
    pub dilation: Expr,
}

pub enum Step {
    Names(Vec<Option<Ident>>),
    PitchTo(Axis, Expr),
    Dense { column_major: bool },
    Strides(List<Expr>),
    Offset(Expr),
    Check,
    Permute(List<Axis>),
    Slice(Axis, Box<Slice>),
    Select(Axis, Position),
    Flip(Axis),
    Split(Axis, Vec<Part>),
    Merge(Option<Ident>, Vec<Axis>),
    Reshape(List<Part>),
    Broadcast(Axis, Expr),
    Insert(Option<Ident>, Expr),
    Squeeze(Axis),
    Window(Axis, Box<Window>),
    Diagonal(Option<Ident>, Axis, Axis),
    Rearrange(LitStr, Vec<(Ident, Expr)>),
    Pad(Axis, Box<[Expr; 2]>),
    PadTo(Axis, Expr),
}
