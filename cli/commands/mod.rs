//! One file for each command.

pub mod audit;
pub mod baseline;
pub mod completions;
pub mod cook;
pub mod init;
pub mod measure;
pub mod sim;
