//! The name and the arguments that a span's or an event's fields give it.

use std::borrow::Cow;
use std::fmt::Debug;

use tracing_core::Event;
use tracing_core::field::{Field, Visit};
use tracing_core::span::{Attributes, Record};

use crate::record::Payload;

const MESSAGE: &str = "message";

#[derive(Clone, Debug)]
enum Value {
    Signed(i64),
    Unsigned(u64),
    Float(f64),
    Bool(bool),
    Text(String),
}

#[derive(Debug, Default)]
pub(super) struct Fields {
    name: Cow<'static, str>,
    values: Vec<(&'static str, Value)>,
}

impl Fields {
    pub(super) fn of_span(attributes: &Attributes<'_>) -> Self {
        let name = attributes.metadata().name();
        let mut fields = Self {
            name: name.into(),
            values: Vec::new(),
        };
        attributes.record(&mut fields);
        // `profiling::function_scope!` keeps the function's name in the message.
        if matches!(name, "" | "function_scope")
            && let Some(message) = fields.take_text(MESSAGE)
        {
            fields.rename(message);
        }
        fields
    }

    pub(super) fn of_event(event: &Event<'_>) -> Self {
        // A source file's path may name the user. `tracing` puts it in an event's default name, and
        // `tracing-log` in a field.
        let (name, target) = (event.metadata().name(), event.metadata().target());
        let has_path = event.metadata().file().is_some_and(|it| name.contains(it));
        let mut fields = Self {
            name: if has_path { target } else { name }.into(),
            values: Vec::new(),
        };
        event.record(&mut fields);
        fields.take_text("log.file");
        if let Some(message) = fields.take_text(MESSAGE) {
            fields.rename(message);
        }
        fields
    }

    pub(super) fn of_record(values: &Record<'_>) -> Self {
        let mut fields = Self::default();
        values.record(&mut fields);
        fields
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn rename(&mut self, name: String) {
        self.name = name.into();
    }

    pub(super) fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub(super) fn take_text(&mut self, key: &str) -> Option<String> {
        let is_it =
            |(name, value): &mut (&str, Value)| *name == key && matches!(value, Value::Text(_));
        match self.values.extract_if(.., is_it).next()? {
            (_, Value::Text(text)) => Some(text),
            _ => None,
        }
    }

    /// The values whose keys `other` lacks.
    pub(super) fn missing_from(&self, other: &Self) -> Self {
        let mut values = self.values.clone();
        values.retain(|(key, _)| other.values.iter().all(|(known, _)| known != key));
        Self {
            values,
            ..Self::default()
        }
    }

    pub(super) fn update(&mut self, newer: Self) {
        self.values = self.missing_from(&newer).values;
        self.values.extend(newer.values);
    }

    pub(super) fn add_to(&self, payload: &mut Payload) {
        for (key, value) in &self.values {
            match value {
                Value::Signed(number) => payload.arg(key, number),
                Value::Unsigned(number) => payload.arg(key, number),
                Value::Float(number) => payload.arg(key, number),
                Value::Bool(flag) => payload.arg(key, flag),
                Value::Text(text) => payload.arg(key, text),
            };
        }
    }
}

impl Visit for Fields {
    fn record_i64(&mut self, field: &Field, number: i64) {
        self.values.push((field.name(), Value::Signed(number)));
    }

    fn record_u64(&mut self, field: &Field, number: u64) {
        self.values.push((field.name(), Value::Unsigned(number)));
    }

    fn record_f64(&mut self, field: &Field, number: f64) {
        self.values.push((field.name(), Value::Float(number)));
    }

    fn record_bool(&mut self, field: &Field, flag: bool) {
        self.values.push((field.name(), Value::Bool(flag)));
    }

    fn record_str(&mut self, field: &Field, text: &str) {
        self.values
            .push((field.name(), Value::Text(text.to_owned())));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        // Not `format!`, which panics when an implementation returns an error.
        let mut text = String::new();
        let _ = std::fmt::write(&mut text, format_args!("{value:?}"));
        self.values.push((field.name(), Value::Text(text)));
    }
}
