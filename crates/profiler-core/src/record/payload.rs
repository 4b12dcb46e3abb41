//! A run-time name and arguments. They are copied into the chunk, so they need no table that
//! could grow, lock or hash.
//!
//! Each field is a key, a tag and a value; keys and text carry a two-byte length. The name is a
//! text field with an empty key.

use std::borrow::Cow;

use trace_format::write::Json;

use super::chunk::Record;
use super::entry::Entry;

const CAPACITY: usize = 1024;
/// Kept free for the field that says that something did not fit.
const OVERFLOW_ROOM: usize = 32;
const OVERFLOW_KEY: &str = "truncated";

/// The value of an argument: any integer, float, boolean or text.
pub trait ArgValue: ToScalar {}

impl<T: ToScalar + ?Sized> ArgValue for T {}

/// Seals [`ArgValue`].
pub trait ToScalar {
    #[doc(hidden)]
    fn scalar(&self) -> Scalar<'_>;
}

/// An argument's value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar<'a> {
    Signed(i64),
    Unsigned(u64),
    Float(f64),
    Bool(bool),
    Text(&'a str),
}

macro_rules! to_scalar {
    ($($($type:ty),+ => |$value:ident| $scalar:expr;)+) => {$($(
        impl ToScalar for $type {
            #[inline]
            fn scalar(&self) -> Scalar<'_> {
                let $value = self;
                $scalar
            }
        }
    )+)+};
}

to_scalar! {
    i8, i16, i32 => |number| Scalar::Signed((*number).into());
    isize => |number| Scalar::Signed(*number as i64);
    u8, u16, u32 => |number| Scalar::Unsigned((*number).into());
    usize => |number| Scalar::Unsigned(*number as u64);
    f32 => |number| Scalar::Float((*number).into());
    i64 => |number| Scalar::Signed(*number);
    u64 => |number| Scalar::Unsigned(*number);
    f64 => |number| Scalar::Float(*number);
    bool => |flag| Scalar::Bool(*flag);
    str, String, Cow<'_, str> => |text| Scalar::Text(text);
}

impl<T: ToScalar + ?Sized> ToScalar for &T {
    #[inline]
    fn scalar(&self) -> Scalar<'_> {
        (**self).scalar()
    }
}

/// What a counter can plot.
#[diagnostic::on_unimplemented(message = "a counter takes a number, not `{Self}`")]
pub trait Number: ToScalar {}

macro_rules! numbers {
    ($($type:ty),+) => {$(impl Number for $type {})+};
}

numbers!(
    i8, i16, i32, i64, isize, u8, u16, u32, u64, usize, f32, f64, bool
);

impl<T: Number + ?Sized> Number for &T {}

/// Refuses text at compile time.
#[inline(always)]
pub fn number<T: Number + ?Sized>(value: &T) -> &T {
    value
}

impl Json for Scalar<'_> {
    fn write(&self, line: &mut Vec<u8>) {
        match self {
            Self::Signed(number) => number.write(line),
            Self::Unsigned(number) => number.write(line),
            Self::Float(number) => number.write(line),
            Self::Bool(flag) => flag.write(line),
            Self::Text(text) => text.write(line),
        }
    }
}

/// A name and arguments, gathered on the stack.
#[derive(Clone, Debug)]
pub struct Payload {
    bytes: [u8; CAPACITY],
    length: usize,
    overflowed: bool,
}

impl Payload {
    /// No name and no arguments.
    #[inline]
    #[allow(clippy::new_without_default)]
    pub fn new() -> Self {
        Self {
            bytes: [0; CAPACITY],
            length: 0,
            overflowed: false,
        }
    }

    /// Replaces the call site's name. It must come first.
    #[inline]
    pub fn name(&mut self, name: &str) -> &mut Self {
        self.add("", Scalar::Text(name))
    }

    /// Adds an argument.
    #[inline]
    pub fn arg(&mut self, key: &str, value: &(impl ArgValue + ?Sized)) -> &mut Self {
        self.add(key, value.scalar())
    }

    fn add(&mut self, key: &str, value: Scalar<'_>) -> &mut Self {
        let room = (CAPACITY - OVERFLOW_ROOM).checked_sub(self.length + key.len() + 11);
        let fits = match (room, value) {
            (None, _) => false,
            (Some(room), Scalar::Text(text)) if text.len() > room => {
                let end = (0..=room).rfind(|&end| text.is_char_boundary(end));
                self.put_field(key, Scalar::Text(&text[..end.unwrap_or(0)]));
                false
            }
            (Some(_), _) => {
                self.put_field(key, value);
                true
            }
        };
        if !fits && !std::mem::replace(&mut self.overflowed, true) {
            self.put_field(OVERFLOW_KEY, Scalar::Bool(true));
        }
        self
    }

    fn put_field(&mut self, key: &str, value: Scalar<'_>) {
        self.put_text(key);
        let (tag, word) = match value {
            Scalar::Signed(number) => (b'i', number as u64),
            Scalar::Unsigned(number) => (b'u', number),
            Scalar::Float(number) => (b'f', number.to_bits()),
            Scalar::Bool(flag) => (b'b', flag.into()),
            Scalar::Text(text) => {
                self.put(b"t");
                return self.put_text(text);
            }
        };
        self.put(&[tag]);
        self.put(&word.to_le_bytes());
    }

    fn put_text(&mut self, text: &str) {
        self.put(&(text.len() as u16).to_le_bytes());
        self.put(text.as_bytes());
    }

    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        if let Some(room) = self.bytes.get_mut(self.length..self.length + bytes.len()) {
            room.copy_from_slice(bytes);
            self.length += bytes.len();
        }
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.length]
    }

    pub(crate) fn record_count(&self) -> usize {
        1 + self.length.div_ceil(16)
    }

    /// The header and the bytes, which the owner's record must follow.
    pub(crate) fn records(&self) -> impl Iterator<Item = Record> {
        let (words, _) = self.bytes.as_chunks::<8>();
        let (pairs, _) = words.as_chunks::<2>();
        let pairs = pairs.iter().take(self.length.div_ceil(16));
        std::iter::once(Entry::Payload(self.length).at(0))
            .chain(pairs.map(|pair| pair.map(u64::from_le_bytes)))
    }
}

/// The fields of a payload, as keys and values.
#[derive(Clone)]
pub(crate) struct Fields<'a>(pub(crate) &'a [u8]);

impl<'a> Fields<'a> {
    /// Takes the name off the front, if there is one.
    pub(crate) fn take_name(&mut self) -> Option<&'a str> {
        let mut rest = self.clone();
        let ("", Scalar::Text(name)) = rest.next()? else {
            return None;
        };
        *self = rest;
        Some(name)
    }

    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (array, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*array)
    }

    fn text(&mut self) -> Option<&'a str> {
        let length = u16::from_le_bytes(self.array()?);
        let (text, rest) = self.0.split_at_checked(length.into())?;
        self.0 = rest;
        str::from_utf8(text).ok()
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = (&'a str, Scalar<'a>);

    fn next(&mut self) -> Option<Self::Item> {
        let key = self.text()?;
        let [tag] = self.array()?;
        if tag == b't' {
            return Some((key, Scalar::Text(self.text()?)));
        }
        let word = u64::from_le_bytes(self.array()?);
        let value = match tag {
            b'i' => Scalar::Signed(word as i64),
            b'u' => Scalar::Unsigned(word),
            b'f' => Scalar::Float(f64::from_bits(word)),
            _ => Scalar::Bool(word != 0),
        };
        Some((key, value))
    }
}
