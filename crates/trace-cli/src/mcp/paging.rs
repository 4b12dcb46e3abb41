//! Cuts results into pages that a model's context can take.

use std::ops::Range;

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use trace_analysis::Table;

/// A result is sent twice, as structure and as text. Both together, in their envelope, stay under
/// 40,000 characters.
const MOST_CHARACTERS: usize = 39_000;
const DEFAULT_LIMIT: usize = 50;
/// More entries than this never fit.
const HIGHEST_LIMIT: usize = 1_000;

/// The entries that a client asks for.
#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
pub(super) struct Paging {
    /// The entries to pass over: the last result's page.next_offset.
    offset: Option<usize>,
    /// The most entries of each list; 50 by default. Fewer come if more would not fit.
    limit: Option<usize>,
}

impl Paging {
    /// The most that a page could hold.
    pub(super) fn range(self) -> Range<usize> {
        let offset = self.offset.unwrap_or(0);
        let limit = self.limit.unwrap_or(DEFAULT_LIMIT).clamp(1, HIGHEST_LIMIT);
        offset..offset.saturating_add(limit)
    }

    /// The object that `render` makes of as many entries as fit, with a `page` that leads on.
    /// `total` is the length of the result's longest list.
    pub(super) fn page(
        self,
        total: usize,
        render: impl Fn(Range<usize>) -> Value,
    ) -> Result<Value> {
        let Range { start, end } = self.range();
        ensure!(
            start == 0 || start < total,
            "offset {start} is past the end: there are {total} entries"
        );
        let mut count = end.min(total) - start;
        let mut room = usize::MAX;
        loop {
            let end = start + count;
            let mut result = render(start..end);
            shorten(&mut result, room);
            result["page"] = json!({
                "offset": start,
                "count": count,
                "total": total,
                "next_offset": (end < total).then_some(end),
                "shortened": room < usize::MAX,
            });
            let text = result.to_string();
            if text.len() + json!(text).to_string().len() <= MOST_CHARACTERS {
                return Ok(result);
            } else if count > 1 {
                count = count * 2 / 3;
            } else {
                ensure!(
                    room > 16,
                    "one entry is too large to return; use trace-cli itself"
                );
                room = (room / 2).min(2_048);
            }
        }
    }
}

/// Cuts each text to `room` characters, and each list and object to a quarter as many entries.
fn shorten(value: &mut Value, room: usize) {
    // The fields of our own results are fewer than this.
    let entries = (room / 4).max(20);
    match value {
        Value::String(text) => *text = clipped(text, room),
        Value::Array(items) => {
            items.truncate(entries);
            items.iter_mut().for_each(|item| shorten(item, room));
        }
        Value::Object(fields) => {
            let kept = std::mem::take(fields).into_iter().take(entries);
            fields.extend(kept.map(|(key, field)| (clipped(&key, room.max(32)), field)));
            fields.values_mut().for_each(|field| shorten(field, room));
        }
        _ => {}
    }
}

pub(super) fn clipped(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// The part of a list that falls on a page.
pub(super) fn part<T: Clone>(list: &[T], range: &Range<usize>) -> Vec<T> {
    list.iter()
        .take(range.end)
        .skip(range.start)
        .cloned()
        .collect()
}

/// The part of a table that falls on a page.
pub(super) fn rows<T: Clone>(table: &Table<T>, range: &Range<usize>) -> Table<T> {
    let rows = table.iter().take(range.end).skip(range.start);
    rows.map(|(name, row)| (name.to_owned(), row.clone()))
        .collect()
}
