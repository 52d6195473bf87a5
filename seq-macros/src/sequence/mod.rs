//! `seq!`, `sequence!` and `static_for!`.

mod calls;
pub mod definitions;
mod function;
mod lower;
mod methods;
mod nesting;
pub mod plain;
mod scope;
mod syntax;
pub mod unroll;
