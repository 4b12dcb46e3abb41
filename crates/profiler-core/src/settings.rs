//! The program's own settings, which go into every trace's `otherData`.

use std::collections::BTreeMap;
use std::sync::Mutex;

use serde_json::Value;
use trace_format::names::key;

use crate::record::{ENABLED, Scalar};
use crate::{ArgValue, lock};

static SETTINGS: Mutex<BTreeMap<String, Value>> = Mutex::new(BTreeMap::new());

/// Notes one of the program's settings. Every later trace carries its latest value, and
/// `trace-cli diff` lists the settings that differ between runs.
///
/// A name that the trace format uses itself, such as `frames`, gets a `_` at its end.
///
/// ```
/// profiler_core::setting("shadows", "high");
/// profiler_core::setting("size", [1280, 720]);
/// ```
pub fn setting(name: &str, value: impl SettingValue) {
    if !ENABLED {
        return;
    }
    let suffix = if key::RESERVED.contains(&name) {
        "_"
    } else {
        ""
    };
    let (name, value) = (format!("{name}{suffix}"), value.to_json());
    lock(&SETTINGS).insert(name, value);
}

pub(crate) fn current() -> BTreeMap<String, Value> {
    lock(&SETTINGS).clone()
}

/// A number, a boolean or text, or an array of one of those.
pub trait SettingValue: sealed::ToJson {}

impl<T: sealed::ToJson> SettingValue for T {}

mod sealed {
    use super::{ArgValue, Scalar, Value};

    pub trait ToJson {
        #[doc(hidden)]
        fn to_json(&self) -> Value;
    }

    impl<T: ArgValue> ToJson for T {
        fn to_json(&self) -> Value {
            match self.scalar() {
                Scalar::Signed(number) => number.into(),
                Scalar::Unsigned(number) => number.into(),
                Scalar::Float(number) => number.into(),
                Scalar::Bool(flag) => flag.into(),
                Scalar::Text(text) => text.into(),
            }
        }
    }

    impl<T: ArgValue, const N: usize> ToJson for [T; N] {
        fn to_json(&self) -> Value {
            self.iter().map(ToJson::to_json).collect()
        }
    }
}
