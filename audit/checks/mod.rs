//! The checks. Each is one function from an asset to findings.

mod fit;
mod springs;
mod track;

use crate::{Finding, Inspection};

pub const ALL: [fn(&Inspection) -> Vec<Finding>; 3] = [fit::check, track::check, springs::check];
