//! Each struct with such a parent gives one error, and its uses give none.

use std::marker::PhantomData;

use seqpack::{Layout, StaticLayout};

struct Parent;

#[derive(Layout)]
#[layout(of = Parent, flip(0))]
struct Private;

#[derive(Layout)]
#[layout(of = Parent, slice(0 = ..self.0))]
pub struct PartlyStatic(usize);

#[derive(Layout)]
#[layout(of = self.0, flip(0))]
struct Borrowed<'a>(&'a Vec<u8>);

#[derive(Layout)]
#[layout(of = T, flip(0))]
struct Unbounded<T>(T);

#[derive(Layout)]
#[layout(of = Option<T>, flip(0))]
struct StaticGeneric<T>(PhantomData<T>);

#[derive(Layout)]
#[layout(of = Private, flip(0))]
struct Child;

fn main() {
    let _ = (Private.descriptor(), Child::SIZE);
}
