//! Any text, as a baseline record. What is read must be written so that it reads again.
#![no_main]

use forge_audit::baseline::Record;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(record) = text.parse::<Record>() {
        let again: Record = record.to_string().parse().expect("the copy is read");
        let _ = again.difference(&record, Some(1.0)).map(|difference| difference.to_string());
    }
});
