//! Cuts a specification into parts, and a part into its key and value.

use super::SpecError;

/// Splits at commas outside quotes, leaving out empty parts. A quote opens only at the start of a
/// part or a value, so the apostrophe in `out=Bob's.json` is an ordinary character.
pub(super) fn parts(text: &str) -> Result<Vec<&str>, SpecError> {
    let mut parts = Vec::new();
    let mut rest = text.trim();
    while !rest.is_empty() {
        let value = match rest.find(['=', ':', ',']) {
            Some(at) if !rest.starts_with(QUOTES) && !rest[at..].starts_with(',') => {
                rest[at + 1..].trim_start()
            }
            _ => rest,
        };
        let quoted = quoted_length(value).ok_or_else(|| SpecError {
            part: rest.to_owned(),
            allowed: "its quote is never closed",
        })?;
        let from = rest.len() - value.len() + quoted;
        let end = rest[from..].find(',').map_or(rest.len(), |at| from + at);
        parts.push(rest[..end].trim());
        rest = rest.get(end + 1..).unwrap_or("").trim_start();
    }
    parts.retain(|part| !part.is_empty());
    Ok(parts)
}

/// The key and the value, split at the first `=` or `:`.
pub(super) fn key_and_value(part: &str) -> Option<(&str, &str)> {
    let (key, value) = part.split_once(['=', ':'])?;
    (!part.starts_with(QUOTES)).then(|| (key.trim(), value.trim()))
}

/// The text inside the quotes, if `value` is quoted as a whole. A doubled quote stands for one.
pub(super) fn unquote(value: &str) -> String {
    if value.is_empty() || quoted_length(value) != Some(value.len()) {
        return value.to_owned();
    }
    let quote = &value[..1];
    value[1..value.len() - 1].replace(&quote.repeat(2), quote)
}

const QUOTES: [char; 2] = ['"', '\''];

/// The length of the quoted text that `value` starts with: 0 without a quote, `None` if unclosed.
fn quoted_length(value: &str) -> Option<usize> {
    let Some(quote) = value.chars().next().filter(|c| QUOTES.contains(c)) else {
        return Some(0);
    };
    let mut end = 0;
    while value[end..].starts_with(quote) {
        end += value[end + 1..].find(quote)? + 2;
    }
    Some(end)
}
