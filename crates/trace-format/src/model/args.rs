//! Args live beside the events, because most events have none that a slice's fields cannot hold.

use serde_json::{Map, Value};

use super::{EventId, Name};
use crate::names::arg;

/// The numeric args that every read keeps.
pub(crate) const NUMBERS: [&str; 5] = [
    arg::SUBMIT,
    arg::THREAD,
    arg::BUSY_MS,
    arg::OFF_CPU_MS,
    arg::PREEMPTED_MS,
];

#[derive(Clone, Debug)]
struct Number {
    event: EventId,
    key: u8,
    value: f64,
}

#[derive(Clone, Debug)]
struct Detail {
    event: EventId,
    category: Name,
    /// Where its args end in `ArgStore::text`; they start where the previous event's end.
    end: usize,
}

/// Both lists are in event order.
#[derive(Clone, Debug, Default)]
pub(crate) struct ArgStore {
    numbers: Vec<Number>,
    details: Vec<Detail>,
    /// Strict JSON objects, end to end.
    text: String,
}

impl ArgStore {
    /// `key` is an index into [`NUMBERS`].
    pub(crate) fn push_number(&mut self, event: EventId, key: usize, value: f64) {
        self.numbers.push(Number {
            event,
            key: key as u8,
            value,
        });
    }

    pub(crate) fn push_detail(&mut self, event: EventId, category: Name, args: &str) {
        self.text.push_str(args);
        self.details.push(Detail {
            event,
            category,
            end: self.text.len(),
        });
    }

    pub(crate) fn number(&self, event: EventId, key: &str) -> Option<f64> {
        let first = self.numbers.partition_point(|number| number.event < event);
        (self.numbers[first..].iter())
            .take_while(|number| number.event == event)
            .find(|number| NUMBERS[usize::from(number.key)] == key)
            .map(|number| number.value)
    }

    pub(crate) fn category(&self, event: EventId) -> Option<Name> {
        self.find(event).map(|index| self.details[index].category)
    }

    pub(crate) fn object(&self, event: EventId) -> Map<String, Value> {
        let Some(index) = self.find(event) else {
            return Map::new();
        };
        let start = index
            .checked_sub(1)
            .map_or(0, |before| self.details[before].end);
        serde_json::from_str(&self.text[start..self.details[index].end]).unwrap_or_default()
    }

    fn find(&self, event: EventId) -> Option<usize> {
        self.details
            .binary_search_by_key(&event, |detail| detail.event)
            .ok()
    }
}
