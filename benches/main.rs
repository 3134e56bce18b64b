//! forge's speed, size and memory, each beside a peer or a smaller job in the same run.
//!
//! `cargo bench -- NAME` runs one section. Real assets come from the folder in `FORGE_CORPUS`.

mod convex;
mod features;
mod harness;
mod hulls;
mod incremental;
mod levels;
mod mesh;
mod peers;
mod rapier;
mod rigid;
mod springs;
mod walker;

use anyhow::Result;

type Section = (&'static str, fn() -> Result<()>);

const SECTIONS: &[Section] = &[
    ("mesh", mesh::run),
    ("triangles", mesh::budgets),
    ("scaling", mesh::scaling),
    ("incremental", incremental::run),
    ("springs", springs::run),
    ("gpu", springs::on_gpu),
    ("crowds", springs::crowds),
    ("stacks", rigid::run),
    ("boxes", rigid::boxes),
    ("props", rigid::props),
    ("ragdolls", rigid::ragdolls),
    ("dominoes", rigid::topple),
    ("convex", convex::run),
    ("hulls", hulls::run),
    ("tracks", convex::tracks),
    ("levels", levels::run),
    ("walker", walker::run),
    ("features", features::run),
];

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    if args.first().is_some_and(|first| first == harness::LAUNCH) {
        return harness::launch(&args[1..]);
    }
    // Peers run on one thread, so forge does too.
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let wanted: Vec<String> = args.into_iter().filter(|arg| !arg.starts_with('-')).collect();
    for (name, run) in
        SECTIONS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|w| w == name))
    {
        println!("\n## {name}");
        run()?;
    }
    Ok(())
}
