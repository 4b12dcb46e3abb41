//! `AMORIS_TRACE` is refused in one line, or else printed as text that means the same.

#![no_main]

use trace_format::spec::Spec;

libfuzzer_sys::fuzz_target!(|text: &str| {
    match Spec::parse(text) {
        Ok(Some(spec)) => assert_eq!(Spec::parse(&spec.to_string()), Ok(Some(spec))),
        Ok(None) => {}
        Err(error) => assert!(!error.to_string().contains(char::is_control)),
    }
});
