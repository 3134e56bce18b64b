//! `write_seeds CORPUS` writes the files that the targets start from, and that are not among the samples.

use std::path::PathBuf;
use std::{env, fs, io};

use forge_fixtures::avatar::{NAMINGS, Performer};

fn main() -> io::Result<()> {
    let corpus = PathBuf::from(env::args_os().nth(1).expect("usage: write_seeds CORPUS"));
    fs::write(corpus.join("bytes/clip.bvh"), Performer::new(NAMINGS[0], 0.0, 1.0).bvh())?;
    let mut seeds = forge_fixtures::formats::seeds().into_iter();
    seeds.try_for_each(|(name, bytes)| fs::write(corpus.join("formats").join(name), bytes))
}
