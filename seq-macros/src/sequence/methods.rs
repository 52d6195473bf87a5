//! The methods that a chain may call, and what their syntax tells about the result.

use syn::{Error, Ident};

use crate::emit::suggestion;

#[derive(Clone, Copy, PartialEq)]
pub enum Signature {
    Unary,
    Binary,
    Predicate,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Input {
    List,
    /// A number or a list.
    Operand,
    /// An operand, or several numbers.
    Numbers,
    Index,
    Number,
    Function(Signature),
}

/// How a result's length follows from the receiver's and the first argument's.
#[derive(Clone, Copy, PartialEq)]
pub enum Length {
    Same,
    /// The receiver and the argument have this length, if the argument is a list.
    Shared,
    Joined,
    OneFewer,
    Argument,
    Remainder,
    Unknown,
}

impl Length {
    pub fn given(self, receiver: Option<usize>, argument: Option<usize>) -> Option<usize> {
        match self {
            Self::Same => receiver,
            Self::Shared => receiver.or(argument),
            Self::Joined => receiver?.checked_add(argument?),
            Self::OneFewer => receiver?.checked_sub(1),
            Self::Argument => argument,
            Self::Remainder => receiver?.checked_sub(argument?),
            Self::Unknown => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Output {
    Sequence(Length),
    Pair,
    Number,
    Count,
    Bool,
    Optional,
}

pub struct Method {
    pub name: &'static str,
    pub inputs: &'static [Input],
    pub output: Output,
}

const METHODS: &[Method] = {
    use Input::{Function, Index, List, Number, Numbers, Operand};
    use Length::{Argument, Joined, OneFewer, Remainder, Same, Shared, Unknown};
    use Output::Sequence;
    const fn method(name: &'static str, inputs: &'static [Input], output: Output) -> Method {
        Method { name, inputs, output }
    }
    const SCAN: &[Input] = &[Number, Function(Signature::Binary)];
    const TEST: &[Input] = &[Function(Signature::Predicate)];
    &[
        method("reverse", &[], Sequence(Same)),
        method("reorder_new_to_old", &[List], Sequence(Shared)),
        method("reorder_old_to_new", &[List], Sequence(Shared)),
        method("push_front", &[Numbers], Sequence(Joined)),
        method("push_back", &[Numbers], Sequence(Joined)),
        method("concat", &[List], Sequence(Joined)),
        method("prepend", &[List], Sequence(Joined)),
        method("pop_front", &[], Sequence(OneFewer)),
        method("pop_back", &[], Sequence(OneFewer)),
        method("split_at", &[Index], Output::Pair),
        method("take", &[Index], Sequence(Argument)),
        method("skip", &[Index], Sequence(Remainder)),
        method("extract", &[List], Sequence(Argument)),
        method("select", &[List], Sequence(Unknown)),
        method("dedup", &[], Sequence(Unknown)),
        method("modify", &[Index, Number], Sequence(Same)),
        method("scatter", &[List, List], Sequence(Same)),
        method("inverse", &[], Sequence(Same)),
        method("indices", &[], Sequence(Same)),
        method("sort", &[], Sequence(Same)),
        method("sort_descending", &[], Sequence(Same)),
        method("argsort", &[], Sequence(Same)),
        method("argsort_descending", &[], Sequence(Same)),
        method("add", &[Operand], Sequence(Shared)),
        method("sub", &[Operand], Sequence(Shared)),
        method("mul", &[Operand], Sequence(Shared)),
        method("div", &[Operand], Sequence(Shared)),
        method("rem", &[Operand], Sequence(Shared)),
        method("transform", &[Function(Signature::Unary)], Sequence(Same)),
        method("zip", &[List, Function(Signature::Binary)], Sequence(Shared)),
        method("inclusive_scan", SCAN, Sequence(Same)),
        method("exclusive_scan", SCAN, Sequence(Same)),
        method("reverse_inclusive_scan", SCAN, Sequence(Same)),
        method("reverse_exclusive_scan", SCAN, Sequence(Same)),
        method("fold", SCAN, Output::Number),
        method("at", &[Index], Output::Number),
        method("front", &[], Output::Number),
        method("back", &[], Output::Number),
        method("sum", &[], Output::Number),
        method("product", &[], Output::Number),
        method("len", &[], Output::Count),
        method("get", &[Index], Output::Optional),
        method("position", TEST, Output::Optional),
        method("is_empty", &[], Output::Bool),
        method("is_permutation", &[], Output::Bool),
        method("equals", &[List], Output::Bool),
        method("any", TEST, Output::Bool),
        method("all", TEST, Output::Bool),
    ]
};

/// What Rust's iterators and Composable Kernel call some of them, where spelling would not find the match.
const SYNONYMS: &[(&str, &str)] = &[
    ("map", "transform"),
    ("size", "len"),
    ("first", "front"),
    ("last", "back"),
    ("append", "concat"),
    ("chain", "concat"),
    ("permute", "reorder_new_to_old"),
    ("filter", "select"),
    ("unique", "dedup"),
    ("reduce", "fold"),
    ("max", "fold"),
    ("min", "fold"),
    ("scan", "inclusive_scan"),
];

impl Method {
    pub fn find(name: &Ident) -> Option<&'static Self> {
        Self::named(&name.to_string())
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        METHODS.iter().find(|method| method.name == name)
    }

    pub fn unknown(name: &Ident) -> Error {
        let text = name.to_string();
        let hint = suggestion(&text, METHODS.iter().map(|method| method.name), SYNONYMS).unwrap_or_default();
        Error::new(name.span(), format!("a sequence has no method `{text}`{hint}"))
    }

    /// How to call it, for an error.
    pub fn usage(&self) -> String {
        let inputs = self.inputs.iter().map(|input| match input {
            Input::List => "[..]",
            Input::Operand => "number or [..]",
            Input::Numbers => "number, ..",
            Input::Index => "index",
            Input::Number => "number",
            Input::Function(signature) => signature.usage(),
        });
        format!("{}({})", self.name, inputs.collect::<Vec<_>>().join(", "))
    }
}

impl Signature {
    pub fn arity(self) -> usize {
        if self == Self::Binary { 2 } else { 1 }
    }

    pub fn usage(self) -> &'static str {
        if self == Self::Binary { "|a, b| .." } else { "|x| .." }
    }
}
