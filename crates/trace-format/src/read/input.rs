//! From the bytes of a file to UTF-8.

use std::io::{self, Cursor, Read};

use encoding_rs::{UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

pub(super) type Input<'a> = Box<dyn Read + 'a>;

/// Unpacks and decodes `input` as its first bytes require, whatever it is named.
pub(super) fn decode<'a>(
    input: impl Read + 'a,
    progress: Option<&'a dyn Fn(u64)>,
) -> io::Result<Input<'a>> {
    let mut input: Input<'a> = Box::new(Counted {
        input,
        bytes: 0,
        progress,
    });
    let mut head = read_head(&mut input)?;
    if head.starts_with(&[0x1f, 0x8b]) {
        input = Box::new(MultiGzDecoder::new(Cursor::new(head).chain(input)));
        head = read_head(&mut input)?;
    }
    // JSON starts with an ASCII character, so UTF-16 shows even without its byte order mark.
    let (mark, encoding) = match head[..] {
        [0xef, 0xbb, 0xbf, ..] => (3, None),
        [0xff, 0xfe, ..] => (2, Some(UTF_16LE)),
        [0xfe, 0xff, ..] => (2, Some(UTF_16BE)),
        [1..=0x7f, 0, 1..=0x7f, 0] => (0, Some(UTF_16LE)),
        [0, 1..=0x7f, 0, 1..=0x7f] => (0, Some(UTF_16BE)),
        _ => (0, None),
    };
    let input = Cursor::new(head.split_off(mark)).chain(input);
    Ok(match encoding {
        Some(_) => Box::new(
            DecodeReaderBytesBuilder::new()
                .encoding(encoding)
                .build(input),
        ),
        None => Box::new(input),
    })
}

fn read_head(input: &mut Input<'_>) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    input.take(4).read_to_end(&mut head)?;
    Ok(head)
}

/// Whether an error only says that the writer went away.
pub(super) fn is_cut(error: &io::Error) -> bool {
    use io::ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
    matches!(
        error.kind(),
        UnexpectedEof | ConnectionReset | ConnectionAborted | BrokenPipe
    )
}

struct Counted<'a, R> {
    input: R,
    bytes: u64,
    progress: Option<&'a dyn Fn(u64)>,
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        self.bytes += count as u64;
        if let Some(progress) = self.progress {
            progress(self.bytes);
        }
        Ok(count)
    }
}
