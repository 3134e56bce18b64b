//! Catches a word that was meant for a flag and was taken for an input, as the `mm` of `--tolerance 5 mm` is.

use std::path::PathBuf;

use anyhow::{Result, bail};
use forge_sim::motion::POSE_NAMES;

use crate::args::LEVERS;

const UNITS: [&str; 14] =
    ["mm", "cm", "m", "in", "inch", "ft", "%", "kg", "g", "kg/m3", "kg/m³", "m/s", "deg", "°"];

/// The run would go on with other settings than were meant, so it must not start.
pub fn refuse(inputs: &[PathBuf]) -> Result<()> {
    for input in inputs.iter().filter(|input| !input.exists()) {
        let word = input.to_string_lossy().to_lowercase();
        if UNITS.contains(&word.as_str()) {
            bail!("`{word}` is no file; write a unit without a space before it, as in 5{word}");
        }
        if word.parse::<f64>().is_ok()
            || LEVERS.contains(&word.as_str())
            || POSE_NAMES.contains(&word.as_str())
        {
            bail!(
                "`{word}` is no file, and a flag takes one value; to give it another, repeat the flag"
            );
        }
    }
    Ok(())
}
