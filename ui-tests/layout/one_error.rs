//! Using a broken layout, or building on it, adds no errors.

use seqpack::{Layout, StaticLayout};

#[derive(Layout)]
#[layout(shape(x = 4), slice(x = ..5))]
struct BadNumber;

#[derive(Layout)]
#[layout(shape(x = 4), slise(x = ..2))]
struct BadSyntax;

#[derive(Layout)]
#[layout(of = BadNumber, flip(x))]
struct First;

#[derive(Layout)]
#[layout(of = BadSyntax, flip(x))]
struct Second;

const _: usize = BadNumber::SIZE + BadSyntax::SIZE + First::SPAN + Second::SPAN;

fn main() {}
