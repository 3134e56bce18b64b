//! forge's speed, size and memory, each beside a peer or a smaller job in the same run.
//!
//! `cargo bench -- NAME` runs one section. Real assets come from the folder in `FORGE_CORPUS`.

mod harness;
mod incremental;
mod mesh;

use anyhow::Result;

type Section = (&'static str, fn() -> Result<()>);

const SECTIONS: &[Section] = &[("mesh", mesh::run), ("scaling", mesh::scaling), ("incremental", incremental::run)];

fn main() -> Result<()> {
    // Peers run on one thread, so forge does too.
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let wanted: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    for (name, run) in SECTIONS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|w| w == name)) {
        println!("\n## {name}");
        run()?;
    }
    Ok(())
}
