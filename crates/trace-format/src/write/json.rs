//! JSON values, in the forms that Perfetto's importer reads correctly.

use serde_json::Value;

use crate::Nanos;

/// A value that can be written into a trace.
pub trait Json {
    /// Appends it to `line`.
    fn write(&self, line: &mut Vec<u8>);
}

impl<T: Json + ?Sized> Json for &T {
    #[inline(always)]
    fn write(&self, line: &mut Vec<u8>) {
        (**self).write(line);
    }
}

impl Json for str {
    #[inline(always)]
    fn write(&self, line: &mut Vec<u8>) {
        // A fold has no early exit, so it vectorises, and for a literal it disappears.
        let needs_escapes = self.bytes().fold(false, |found, byte| {
            found | (byte < b' ') | (byte == b'"') | (byte == b'\\')
        });
        if needs_escapes {
            return write_escaped(self, line);
        }
        line.push(b'"');
        line.extend_from_slice(self.as_bytes());
        line.push(b'"');
    }
}

#[cold]
fn write_escaped(text: &str, line: &mut Vec<u8>) {
    // Writing to a vector cannot fail.
    let _ = serde_json::to_writer(&mut *line, text);
    // Perfetto before v53 takes the quote after an escaped backslash for an escaped quote.
    if text.ends_with('\\') {
        line.insert(line.len() - 1, b' ');
    }
}

impl Json for bool {
    fn write(&self, line: &mut Vec<u8>) {
        line.extend_from_slice(if *self { b"true" } else { b"false" });
    }
}

impl Json for i64 {
    #[inline]
    fn write(&self, line: &mut Vec<u8>) {
        line.extend_from_slice(itoa::Buffer::new().format(*self).as_bytes());
    }
}

impl Json for u32 {
    #[inline]
    fn write(&self, line: &mut Vec<u8>) {
        line.extend_from_slice(itoa::Buffer::new().format(*self).as_bytes());
    }
}

impl Json for u64 {
    #[inline]
    fn write(&self, line: &mut Vec<u8>) {
        match i64::try_from(*self) {
            Ok(narrow) => narrow.write(line),
            // Perfetto would show it as a negative number.
            Err(_) => itoa::Buffer::new().format(*self).write(line),
        }
    }
}

/// NaN and the infinities become text, which suits an arg but not a counter: skip those samples.
impl Json for f64 {
    fn write(&self, line: &mut Vec<u8>) {
        if self.is_finite() {
            let _ = serde_json::to_writer(line, self);
        } else {
            self.to_string().write(line);
        }
    }
}

/// Microseconds with three decimals, which is exact.
impl Json for Nanos {
    #[inline]
    fn write(&self, line: &mut Vec<u8>) {
        if self.0 < 0 {
            line.push(b'-');
        }
        let nanos = self.0.unsigned_abs();
        line.extend_from_slice(itoa::Buffer::new().format(nanos / 1000).as_bytes());
        let digit = |place: u64| b'0' + (nanos / place % 10) as u8;
        line.extend_from_slice(&[b'.', digit(100), digit(10), digit(1)]);
    }
}

impl Json for Value {
    fn write(&self, line: &mut Vec<u8>) {
        match self {
            Self::String(text) => text.write(line),
            Self::Array(items) => write_list(line, *b"[]", items, Self::write),
            Self::Object(entries) => write_list(line, *b"{}", entries, |(key, value), line| {
                key.write(line);
                line.push(b':');
                value.write(line);
            }),
            _ => match self.as_u64() {
                Some(unsigned) => unsigned.write(line),
                None => line.extend_from_slice(self.to_string().as_bytes()),
            },
        }
    }
}

fn write_list<T>(
    line: &mut Vec<u8>,
    [open, close]: [u8; 2],
    items: impl IntoIterator<Item = T>,
    write_item: impl Fn(T, &mut Vec<u8>),
) {
    line.push(open);
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            line.push(b',');
        }
        write_item(item, line);
    }
    line.push(close);
}
