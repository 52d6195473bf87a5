//! Text built in `const fn`, so that a compile error and `Display` share one wording.

/// An error's text.
pub(crate) type Message = const_panic::ArrayString<2048>;

/// Joins strings, integers and slices of them into a [`Message`].
macro_rules! message {
    ($($part:expr),+ $(,)?) => {
        match $crate::error::message::Message::concat_panicvals(&[$(
            &const_panic::coerce_fmt!($part).to_panicvals(const_panic::FmtArg::DISPLAY)
        ),+]) {
            Some(message) => message,
            None => $crate::error::message::Message::new("an error too long to print"),
        }
    };
}
pub(crate) use message;

/// Panics at the caller's location, which in a constant is a compile error.
#[cold]
#[track_caller]
pub(crate) const fn raise_error(message: Message) -> ! {
    panic!("{}", message.to_str())
}

/// `text.chars().next().unwrap()`, which a `const fn` cannot call.
pub(crate) const fn decode_first_character(text: &str) -> char {
    let bytes = text.as_bytes();
    let (mut code, mut index) = ((bytes[0] & 0x7f >> bytes[0].leading_ones()) as u32, 1);
    while !text.is_char_boundary(index) {
        (code, index) = (code << 6 | (bytes[index] & 0x3f) as u32, index + 1);
    }
    char::from_u32(code).unwrap()
}

/// Unwraps a `Result` in a `const fn`, or calls the error's `raise`.
macro_rules! const_unwrap {
    ($result:expr) => {
        match $result {
            Ok(value) => value,
            Err(error) => error.raise(),
        }
    };
}
pub(crate) use const_unwrap;

/// The `?` operator, which a `const fn` cannot use.
macro_rules! const_try {
    ($result:expr) => {
        match $result {
            Ok(value) => value,
            Err(error) => return Err(error),
        }
    };
}
pub(crate) use const_try;
