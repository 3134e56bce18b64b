//! A running total of what a reader has expanded, since a small file can use one list many times.

use forge_asset::{Result, limits};

#[derive(Default)]
pub struct Budget {
    spent: u64,
}

impl Budget {
    pub fn spend(&mut self, bytes: usize) -> Result<()> {
        self.spent = self.spent.saturating_add(bytes as u64);
        limits::DECODED_BYTES.check(self.spent)
    }
}
