//! Any text, as forge.toml.
#![no_main]

#[allow(dead_code)]
#[path = "../cli/config/schema.rs"]
mod schema;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = schema::Text { name: "forge.toml", text }.parse();
});
