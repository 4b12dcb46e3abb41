//! Whatever imports can be analysed, and converts to a trace that reads without a repair.

#![no_main]

use trace_analysis::{Analysis, Selection};
use trace_format::instruments::Contents;
use trace_format::{Cut, ReadOptions};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = Contents::read(bytes);
    let xml = [b"<trace-query-result>", bytes].concat();
    let Ok(trace) = trace_format::read(&xml[..], ReadOptions::default()) else {
        return;
    };
    if let Ok(analysis) = Analysis::new(&trace, &Selection::default()) {
        let _ = (
            analysis.stats(None),
            analysis.diagnose(),
            analysis.frame_details(&[1, 2]),
        );
    }
    let mut written = Vec::new();
    if trace_format::convert(&trace, &Cut::Whole, &mut written).is_ok() {
        let again = trace_format::read(&written[..], ReadOptions::default()).expect("a trace");
        assert_eq!(again.warnings, []);
    }
});
